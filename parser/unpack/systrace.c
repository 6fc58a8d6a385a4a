/*
 * Android's systrace pages. Newer ones have a script element for each source, of which one is
 * ftrace text and the others JSON or a list of processes. Older ones have a JavaScript string.
 */
#include <strings.h>

#include "parser/text/line.h"
#include "parser/text/line_ends.h"
#include "parser/text/process_dump.h"
#include "parser/unpack/wrapper.h"

#define LONGEST_HEADING 4096
#define LONGEST_PROCESS_DUMP (16 * 1024 * 1024)
#define FORGET_PERIOD (4 * 1024 * 1024)

struct page {
	const struct input *input;
	struct text rest;
	size_t since_forgetting;
};

static bool opens_with(struct text line, const char *tag)
{
	line = text_trim(line);
	return line.length >= strlen(tag) && strncasecmp(line.data, tag, strlen(tag)) == 0;
}

static bool opens_element(struct text line)
{
	return opens_with(line, "<script ") && text_find(line, TEXT("class=\"trace-data\""));
}

/* Comments or a heading may come first, but no event: then this is a marker's text. */
static bool recognise(struct cursor head)
{
	struct text text = cursor_text(&head, MIN(head.left, LONGEST_HEADING)), line;
	struct line event;

	while (take_any_line(&text, &line) && !line_parse(line, &event))
		if (opens_with(line, "<!DOCTYPE html") || opens_with(line, "<html") ||
		    opens_element(line))
			return true;
	return false;
}

static bool next_line(struct page *page, struct text *line)
{
	if (!take_any_line(&page->rest, line))
		return false;
	page->since_forgetting += line->length + 1;
	if (page->since_forgetting >= FORGET_PERIOD) {
		input_count_read(page->input, page->since_forgetting);
		input_forget(page->input);
		page->since_forgetting = 0;
	}
	while (line->length && is_space(text_end(*line)[-1]))
		line->length--;
	return true;
}

static bool drop_ending(struct text *text, struct text ending)
{
	if (text->length < ending.length ||
	    !text_equals(text_skip(*text, text->length - ending.length), ending))
		return false;
	text->length -= ending.length;
	return true;
}

/* These two return whether they reached the proper end. */

static bool copy_element(struct page *page, struct buffer *out)
{
	for (struct text line; !out->error->failed && next_line(page, &line);) {
		if (opens_with(line, "</script>"))
			return true;
		if (drop_ending(&line, TEXT("</script>"))) {
			buffer_put(out, line);
			return true;
		}
		buffer_put(out, line);
		buffer_put_char(out, '\n');
	}
	return false;
}

static bool copy_string(struct page *page, struct buffer *out)
{
	for (struct text line; !out->error->failed && next_line(page, &line);) {
		const bool is_last = !drop_ending(&line, TEXT("\\n\\"));
		const bool is_closed = is_last && drop_ending(&line, TEXT("\";"));

		drop_ending(&line, is_closed ? TEXT("\\n") : TEXT(""));
		/* The page's writer adds this event, at time 0. */
		if (!text_starts_with(text_trim(line), TEXT("dummy-0000 "))) {
			buffer_put(out, line);
			buffer_put_char(out, '\n');
		}
		if (is_closed)
			return true;
	}
	return false;
}

static bool holds_process_dump(struct page element)
{
	struct text line = { 0 };

	while (!line.length && next_line(&element, &line))
		continue;
	return text_equals(text_trim(line), PROCESS_DUMP_HEADING);
}

static void unwrap(struct search *search, const struct input *input)
{
	const struct text all = { (const char *)input->bytes.at, input->bytes.left };
	struct page page = { input, all, 0 }, dump = { 0 };
	const size_t earlier_choice = search_choice(search);

	for (struct text line; next_line(&page, &line);) {
		const bool is_string =
			text_equals(text_trim(line), TEXT("var linuxPerfData = \"\\"));
		struct unwrapped block;

		if (!is_string && !opens_element(line))
			continue;
		if (!is_string && holds_process_dump(page)) {
			dump = page;
			continue;
		}
		if (!unwrapped_begin(&block, search, TEXT("")))
			return;
		block.is_damaged = !(is_string ? copy_string : copy_element)(&page, &block.out);
		if (block.is_damaged)
			search_note_damage(search, "the page ends too soon");
		unwrapped_end(&block, true);
	}
	if (dump.input && search_choice(search) != earlier_choice) {
		dump.rest.length = MIN(dump.rest.length, LONGEST_PROCESS_DUMP);
		copy_element(&dump, search_process_dump(search));
	}
}

const struct wrapper systrace_wrapper = { recognise, unwrap };
