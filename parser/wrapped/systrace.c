/*
 * Android's systrace pages. Newer ones have a script element for each source, of which one is
 * ftrace text and the others JSON or a list of processes. Older ones have a JavaScript string.
 */
#include <strings.h>

#include "parser/wrapped/wrapper.h"

#define FORGET_PERIOD (4 * 1024 * 1024)

struct page {
	const struct input *input;
	struct text rest;
	size_t since_forgetting;
};

static bool recognise(struct cursor head)
{
	struct text text = cursor_text(&head, MIN(head.left, 1024));

	text_take(&text, TEXT("\xef\xbb\xbf"));
	text = text_trim(text);
	return text.length >= 16 &&
	       (strncasecmp(text.data, "<!DOCTYPE html", 14) == 0 ||
		strncasecmp(text.data, "<html", 5) == 0 || strncasecmp(text.data, "<!--", 4) == 0);
}

static bool next_line(struct page *page, struct text *line)
{
	if (!text_take_line(&page->rest, line))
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

static void unwrap(struct search *search, const struct input *input)
{
	struct page page = { input, { (const char *)input->bytes.at, input->bytes.left }, 0 };

	for (struct text line; next_line(&page, &line);) {
		const bool is_string =
			text_equals(text_trim(line), TEXT("var linuxPerfData = \"\\"));
		struct unwrapped block;

		if (!is_string && !(text_starts_with(text_trim(line), TEXT("<script ")) &&
				    text_find(line, TEXT("class=\"trace-data\""))))
			continue;
		if (!unwrapped_begin(&block, search, TEXT("")))
			return;
		block.is_damaged = !(is_string ? copy_string : copy_element)(&page, &block.out);
		if (block.is_damaged)
			search_note_damage(search, "the page ends too soon");
		unwrapped_end(&block, true);
	}
}

const struct wrapper systrace_wrapper = { recognise, unwrap };
