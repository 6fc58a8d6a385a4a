/* gpuvis's dialect: free text with key=value tokens anywhere in it. */
#include <strings.h>

#include "common/units.h"
#include "parser/decode/markers.h"

#define MAX_NAME_LENGTH 4096

/* The first four combine. Of the others, only the first that is present applies. */
enum key {
	LTIME,
	DTIME,
	TID,
	OFFSET,
	LDURATION,
	DURATION,
	BEGIN_CTX,
	END_CTX,
	BEGIN_GCTX,
	END_GCTX,
	KEY_COUNT
};

static const char *const key_names[KEY_COUNT] = {
	"ltime",    "dtime",	 "tid",	    "offset",	  "lduration",
	"duration", "begin_ctx", "end_ctx", "begin_gctx", "end_gctx",
};

struct token {
	struct text text; /* all that goes from the name; empty if the key is absent */
	int64_t value;
};

static enum key key_named(struct text word)
{
	enum key key = 0;

	while (key < KEY_COUNT && (strlen(key_names[key]) != word.length ||
				   strncasecmp(key_names[key], word.data, word.length) != 0))
		key++;
	return key;
}

static bool take_value(struct text *rest, enum key key, int64_t *value)
{
	uint64_t id;

	text_take(rest, TEXT("+"));
	if (key >= BEGIN_CTX && text_take_u64(rest, &id)) {
		*value = (int64_t)id;
		return true;
	}
	if (!text_take_scaled(rest, key == DURATION ? NS_PER_MS : 1, value))
		return false;

	/* The stock header prints this one with %f, so in some locales with a comma. */
	if (key == DURATION && rest->length >= 7 && rest->data[0] == ',') {
		struct text digits = { rest->data + 1, 6 };

		if (text_take_u64(&digits, &id) && digits.length == 0) {
			const char *number = rest->data;

			while (is_digit(number[-1]))
				number--;
			*value += number[-1] == '-' ? -(int64_t)id : (int64_t)id;
			*rest = text_skip(*rest, 7);
		}
	}
	return *value > -TIME_LIMIT / 4 && *value < TIME_LIMIT / 4;
}

/* Reads the token whose '=' is at `equals`, unless its key was seen before. */
static bool read_token(struct text text, const char *equals, struct token tokens[KEY_COUNT])
{
	struct text rest = text_between(equals + 1, text_end(text)), unit;
	const char *start = equals;
	enum key key;

	while (start > text.data && equals - start <= 10 && !is_space(start[-1]) &&
	       start[-1] != '(')
		start--;
	key = key_named(text_between(start, equals));
	if (key == KEY_COUNT || tokens[key].text.length ||
	    !take_value(&rest, key, &tokens[key].value))
		return false;

	unit = rest;
	text_take(&unit, TEXT(" "));
	if (text_take(&unit, TEXT("ms")) &&
	    (unit.length == 0 || is_space(*unit.data) || *unit.data == ')'))
		rest = unit;
	if (start > text.data && start[-1] == '(' && text_take(&rest, TEXT(")")))
		start--;
	if (start > text.data && is_space(start[-1]))
		start--;
	tokens[key].text = text_between(start, rest.data);
	return true;
}

/* The text without its tokens, and without the parentheses that held nothing else. */
static struct text remove_tokens(struct text text, const struct token tokens[KEY_COUNT], char *name)
{
	char *end = name;

	for (const char *at = text.data; at < text_end(text);) {
		struct text next = { text_end(text), 0 };

		for (size_t key = 0; key < KEY_COUNT; key++)
			if (tokens[key].text.length && text_end(tokens[key].text) > at &&
			    tokens[key].text.data < next.data)
				next = tokens[key].text;
		if (next.data > at)
			end = mempcpy(end, at, (size_t)(next.data - at));
		at = text_end(next);
		if (end > name && end[-1] == '(' && at < text_end(text) && *at == ')') {
			end -= end - name >= 2 && end[-2] == ' ' ? 2 : 1;
			at++;
		}
	}
	for (char *c = name; c < end; c++)
		if (*c == '\n')
			*c = ' ';
	return text_trim(text_between(name, end));
}

static int64_t value_of(const struct token *token)
{
	return token->text.length ? token->value : 0;
}

static void apply(const struct marker *marker, const struct marker *shown, enum key key,
		  int64_t value)
{
	struct timeline *timeline = marker->timeline;
	const struct zone_key thread_key = { KEYS_OF_THREAD, marker->thread->index,
					     (uint32_t)value };
	const struct zone_key trace_key = { KEYS_OF_TRACE, 0, (uint32_t)value };
	struct zone_mark mark = shown->text.length || (key != END_CTX && key != END_GCTX)
					? marker_zone(shown, shown->text)
					: marker_nameless(shown);

	if (key == LDURATION || key == DURATION) {
		mark.time = marker->time;
		zone_whole(timeline, &mark, shown->time + MIN(value, 0),
			   shown->time + MAX(value, 0));
	} else if (key == BEGIN_CTX || key == BEGIN_GCTX) {
		zone_begin(timeline, &mark, key == BEGIN_CTX ? thread_key : trace_key,
			   REPEAT_IGNORED, false);
	} else {
		/* Halves pair on the thread that wrote them, whatever tid= says. */
		mark.thread = marker->thread;
		if (!(key == END_CTX ? marker_end_ctx(timeline, &mark, (uint64_t)value)
				     : zone_end(timeline, &mark, trace_key)) &&
		    mark.name)
			marker_message(shown, marker->text);
	}
}

bool decode_gpuvis_marker(const struct marker *marker)
{
	const char *equals = memchr(marker->text.data, '=', marker->text.length);
	char name[MAX_NAME_LENGTH];
	struct token tokens[KEY_COUNT];
	enum key key = LDURATION;
	struct marker shown;
	bool found = false;

	if (!equals || marker->text.length > sizeof(name))
		return false;
	memset(tokens, 0, sizeof(tokens));
	for (; equals;
	     equals = memchr(equals + 1, '=', (size_t)(text_end(marker->text) - equals - 1)))
		found |= read_token(marker->text, equals, tokens);
	if (!found)
		return false;

	while (key < KEY_COUNT && !tokens[key].text.length)
		key++;
	for (size_t other = key + 1; other < KEY_COUNT; other++)
		tokens[other].text.length = 0;

	shown = *marker;
	if (marker->timeline->zones)
		shown.text = remove_tokens(marker->text, tokens, name);
	if (tokens[LTIME].text.length)
		shown.time = tokens[LTIME].value;
	shown.time += value_of(&tokens[DTIME]) + value_of(&tokens[OFFSET]);
	if (value_of(&tokens[TID]) > 0 && tokens[TID].value <= INT32_MAX)
		shown.thread = thread_of(marker->timeline->catalog, (int32_t)tokens[TID].value);
	if (key == KEY_COUNT)
		marker_message(&shown, shown.text);
	else
		apply(marker, &shown, key, tokens[key].value);
	return true;
}
