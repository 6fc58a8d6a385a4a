#include "share/markers.h"

#include <ctype.h>

#include "format/marker_text.h"

/* One of our own markers. Its pieces, in this order, are all of it. */
struct marker_pieces {
	struct text text;
	struct text head; /* from the tab to the kind's letter */
	struct text arguments;
	struct text tail;
	char kind;
};

static bool split_marker(struct text marker, struct marker_pieces *pieces)
{
	struct text rest = marker;
	uint64_t number;

	while (rest.length && text_end(rest)[-1] == '\n')
		rest.length--;
	if (!rest.length || rest.length > MAX_MARKER_LENGTH || text_end(rest)[-1] != ']')
		return false;
	rest.length--;
	if (!text_take_until(&rest, '\t', &pieces->text))
		return false;
	if ((text_take(&rest, TEXT("(begin_ctx=")) || text_take(&rest, TEXT("(lduration=-"))) &&
	    !(text_take_u64(&rest, &number) && text_take(&rest, TEXT(") "))))
		return false;
	if (!text_take(&rest, TEXT(TRACEMARK_TAG_START)) || !rest.length)
		return false;
	pieces->kind = rest.data[0];
	pieces->arguments = text_skip(rest, 1);
	text_take(&pieces->arguments, TEXT(" "));
	pieces->head = text_between(text_end(pieces->text), pieces->arguments.data);
	pieces->tail = text_between(text_end(rest), text_end(marker));
	return true;
}

static bool split_named_end(struct text marker, struct zone_half *end)
{
	if (!text_take_until(&marker, '\t', &end->name))
		return false;
	end->syntax = marker;
	return text_take(&marker, TEXT(TRACEMARK_KEY_END)) && text_take_u64(&marker, &end->id) &&
	       text_equals(text_trim(marker), TEXT(")"));
}

bool split_cut_end(struct text marker, struct zone_half *end)
{
	return split_named_end(marker, end) && end->name.length >= SHORTEST_CUT_NAME;
}

bool split_begin(struct text marker, struct zone_half *begin)
{
	if (!text_take_until(&marker, '\t', &begin->name))
		return false;
	begin->syntax = marker;
	return text_take(&marker, TEXT(TRACEMARK_KEY_BEGIN)) && text_take_u64(&marker, &begin->id);
}

/* An '=' is escaped only where it could end one of gpuvis's keys. */
static void put_escaped(struct buffer *out, struct text text)
{
	static const char plain[] = "\\\t\n\r", letters[] = "\\tnr";

	for (size_t i = 0; i < text.length; i++) {
		const char c = text.data[i], *special = c ? strchr(plain, c) : NULL;

		if (special || (c == '=' && i && isalpha((unsigned char)text.data[i - 1])))
			buffer_put_char(out, '\\');
		buffer_put_char(out, (char)(special ? letters[special - plain] : c));
	}
}

/* Passes on the opening words that are numbers or single letters, which name nothing. */
static struct text put_numbers(struct buffer *out, struct text text)
{
	size_t start = 0;

	for (size_t at = 0; at <= text.length; at++) {
		if (at == text.length || text.data[at] == ' ')
			start = MIN(at + 1, text.length);
		else if (!isxdigit((unsigned char)text.data[at]) &&
			 !(at == start && at + 1 < text.length && text.data[at + 1] == ' '))
			break;
	}
	put_escaped(out, (struct text){ text.data, start });
	return text_skip(text, start);
}

/* Lines of "BUILD_ID PATH". */
static void put_modules(struct scrubber *scrubber, struct text modules, struct buffer *out)
{
	for (struct text line; text_take_line(&modules, &line);) {
		size_t at = 0;

		while (at < line.length && isxdigit((unsigned char)line.data[at]))
			at++;
		at = at < line.length && line.data[at] == ' ' ? at + 1 : 0;
		buffer_put(out, (struct text){ line.data, at });
		put_escaped(out, scrub_module(scrubber, text_skip(line, at)));
		put_escaped(out, TEXT("\n"));
	}
}

static void put_arguments(struct scrubber *scrubber, char kind, struct text arguments,
			  struct buffer *out)
{
	struct text queue;

	if (kind == TRACEMARK_TAG_NESTED_ZONE || kind == TRACEMARK_TAG_CTX_ZONE ||
	    kind == TRACEMARK_TAG_DURATION) {
		put_escaped(out, scrub_path(scrubber, arguments));
		return;
	}
	if (kind != TRACEMARK_TAG_FACT && kind != TRACEMARK_TAG_COUNTER)
		arguments = put_numbers(out, arguments);
	if (kind == TRACEMARK_TAG_GPU && text_take_until(&arguments, '\t', &queue)) {
		put_escaped(out, scrub_text(scrubber, queue));
		put_escaped(out, TEXT("\t"));
		arguments = put_numbers(out, arguments);
	}
	put_escaped(out, kind == TRACEMARK_TAG_LOCK || kind == TRACEMARK_TAG_MEMORY ||
					 kind == TRACEMARK_TAG_GPU || kind == TRACEMARK_TAG_CALLS
				 ? scrub_path(scrubber, arguments)
				 : scrub_text(scrubber, arguments));
}

struct text scrub_marker(struct scrubber *scrubber, struct text marker, struct buffer *out)
{
	char unescaped[MAX_MARKER_LENGTH], *room = unescaped;
	struct marker_pieces pieces;
	struct zone_half end;
	struct text text;

	buffer_clear(out);
	if (split_named_end(marker, &end)) {
		if (end.name.length < SHORTEST_CUT_NAME) {
			put_escaped(out, scrub_text(scrubber, marker_unescape(end.name, &room)));
			buffer_put_char(out, '\t');
		}
		buffer_put(out, end.syntax);
		return buffer_text(out);
	}
	if (!split_marker(marker, &pieces)) {
		buffer_put(out, scrub_text(scrubber, marker));
		return buffer_text(out);
	}
	text = marker_unescape(pieces.text, &room);
	if (pieces.kind == TRACEMARK_TAG_STACK)
		put_modules(scrubber, text, out);
	else
		put_escaped(out, scrub_text(scrubber, text));
	buffer_put(out, pieces.head);
	put_arguments(scrubber, pieces.kind, marker_unescape(pieces.arguments, &room), out);
	buffer_put(out, pieces.tail);
	return buffer_text(out);
}

bool read_stack_marker(struct text marker, struct marked_stack *stack, char *room)
{
	struct marker_pieces pieces;

	return split_marker(marker, &pieces) && pieces.kind == TRACEMARK_TAG_STACK &&
	       marked_stack_parse(stack, marker_unescape(pieces.text, &room), pieces.arguments);
}
