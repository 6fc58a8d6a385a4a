#include "tests/docs/manual.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define FENCE "```"

char *take_line(char **rest)
{
	return *rest && **rest ? strsep(rest, "\n") : NULL;
}

char *manual_pages(void)
{
	return output_of("cd '" SOURCE_DIR "' && ls README.md docs/*.md");
}

static struct example *start_example(const char *page, int line, const char *language)
{
	struct example *example = keep(malloc(sizeof(*example)));

	*example = (struct example){ page, line, language, keep(strdup("")), NULL };
	return example;
}

/* Returns the prose, and lists the blocks in `*examples`. */
static char *split_page(const char *page, struct example **examples)
{
	size_t size;
	char *rest = read_file(format(SOURCE_DIR "/%s", page), &size);
	char *prose = keep(calloc(size + 2, 1)), *end = prose;
	struct example *open = NULL;
	int number = 1;

	*examples = NULL;
	for (const char *line; (line = take_line(&rest)); number++) {
		const bool is_fence = strncmp(line, FENCE, strlen(FENCE)) == 0;

		if (is_fence && open) {
			examples = &open->next;
			open = NULL;
		} else if (is_fence) {
			*examples = open = start_example(page, number, line + strlen(FENCE));
		} else if (open) {
			open->text = format("%s%s\n", open->text, line);
		} else {
			end = stpcpy(stpcpy(end, line), "\n");
		}
	}
	ck_assert_msg(!open, "%s ends inside a block", page);
	return prose;
}

struct example *manual_examples(const char *language)
{
	struct example *first = NULL, **last = &first, *example;
	char *pages = manual_pages();

	for (const char *page; (page = take_line(&pages));)
		for (split_page(page, &example); example; example = example->next)
			if (strcmp(example->language, language) == 0) {
				*last = example;
				last = &example->next;
			}
	*last = NULL;
	ck_assert_msg(first, "the manual has no %s block", language);
	return first;
}

char *manual_prose(const char *page)
{
	struct example *unused;

	return split_page(page, &unused);
}

const char *manual_anchors(const char *page)
{
	char *rest = manual_prose(page);
	char *anchors = keep(calloc(strlen(rest) + 2, 1)), *end = anchors;

	*end++ = '\n';
	for (const char *line; (line = take_line(&rest));) {
		if (*line != '#')
			continue;
		for (line += strspn(line, "# "); *line; line++)
			if (isalnum((unsigned char)*line) || strchr(" -_", *line))
				*end++ = (char)(*line == ' ' ? '-' : tolower((unsigned char)*line));
		*end++ = '\n';
	}
	return anchors;
}
