#include "parser/text/line.h"

#include "common/units.h"
#include "parser/input.h"

/* The CPU column stands within this much of the line's start. */
#define MAX_TASK_COLUMNS 128
#define COMM_WIDTH 16

static inline void skip_spaces(struct text *text)
{
	while (text->length >= 4 && memcmp(text->data, "    ", 4) == 0)
		*text = text_skip(*text, 4);
	while (text->length && is_space(text->data[0]))
		*text = text_skip(*text, 1);
}

static inline void drop_spaces(struct text *text)
{
	while (text->length && is_space(text_end(*text)[-1]))
		text->length--;
}

/* Takes digits off the end. */
static inline bool drop_id(struct text *text, int32_t *id)
{
	uint64_t value = 0, scale = 1;

	for (; text->length && is_digit(text_end(*text)[-1]) && scale <= INT32_MAX; scale *= 10)
		value += scale * (uint64_t)(text->data[--text->length] - '0');
	*id = (int32_t)value;
	return scale > 1 && value <= INT32_MAX;
}

/* Read from the right, because the name on the left may hold anything. */
static bool parse_task(struct text task, struct line *line)
{
	const char *instance;

	drop_spaces(&task);
	line->pid = NO_ID;
	if (task.length && text_end(task)[-1] == ')') {
		task.length--;
		if (!drop_id(&task, &line->pid))
			line->pid = NO_ID;
		while (task.length && (text_end(task)[-1] == ' ' || text_end(task)[-1] == '-'))
			task.length--;
		if (task.length == 0 || task.data[--task.length] != '(')
			return false;
		drop_spaces(&task);
	}
	if (!drop_id(&task, &line->tid) || task.length == 0 || task.data[--task.length] != '-')
		return false;

	/* trace-cmd puts a buffer instance's name before the padded column. */
	skip_spaces(&task);
	if (task.length > COMM_WIDTH && (instance = text_find(task, TEXT(": "))))
		task = text_trim(text_between(instance + 1, text_end(task)));
	line->comm = text_equals(task, TEXT("<...>")) ? TEXT("") : task;
	return true;
}

/* Seconds with up to nine decimals; or, with none, the ticks of a clock that does not count time.
 */
static inline bool take_time(struct text *text, int64_t *time)
{
	static const uint32_t scales[] = { 0,	  100000000, 10000000, 1000000, 100000,
					   10000, 1000,	     100,      10,	1 };
	struct text rest = *text;
	uint64_t whole, fraction;

	if (!text_take_u64(&rest, &whole))
		return false;
	if (text_take(&rest, TEXT("."))) {
		const char *first = rest.data;

		if (!text_take_u64(&rest, &fraction) || rest.data - first > 9 ||
		    whole >= TIME_LIMIT / NS_PER_S)
			return false;
		whole = whole * NS_PER_S + fraction * scales[rest.data - first];
	}
	if (whole >= (uint64_t)TIME_LIMIT || !text_take(&rest, TEXT(":")))
		return false;
	*time = (int64_t)whole;
	*text = rest;
	return true;
}

/* The third of the flags says which kind of interrupt was being served. */
static bool take_flags(struct text *text, enum wake_source *context)
{
	struct text flags;

	if (!text_take_until(text, ' ', &flags) || flags.length < 3 || flags.length > 8)
		return false;
	*context = flags.data[2] == 's'	  ? WAKE_SOFT_INTERRUPT
		   : flags.data[2] == '.' ? WAKE_THREAD
					  : WAKE_HARD_INTERRUPT;
	skip_spaces(text);
	return true;
}

static inline bool is_name_character(char c)
{
	return (uint8_t)((c | 0x20) - 'a') < 26 || c == '_' || is_digit(c);
}

static void split_event(struct text rest, struct line *line)
{
	size_t length = 0;

	skip_spaces(&rest);
	while (length < rest.length && is_name_character(rest.data[length]))
		length++;
	line->event = (struct text){ rest.data, length };
	line->payload = text_skip(rest, length);
	if (length && text_take(&line->payload, TEXT(":"))) {
		text_take(&line->payload, TEXT(" "));
		return;
	}

	/* The kernel prints some of its own records with no name. */
	if (text_starts_with(rest, TEXT("<stack trace")))
		line->event = TEXT("kernel_stack");
	else if (text_starts_with(rest, TEXT("<user stack trace")))
		line->event = TEXT("user_stack");
	else if (text_starts_with(line->payload, TEXT(" <-")))
		line->event = TEXT("function");
	else if (length == 0)
		line->event = TEXT("unknown");
	line->payload = rest;
}

static bool parse_after_task(struct text rest, struct line *line)
{
	uint64_t cpu;

	if (!text_take_u64(&rest, &cpu) || cpu > INT32_MAX || !text_take(&rest, TEXT("]")))
		return false;
	line->cpu = (uint32_t)cpu;
	line->context = WAKE_UNKNOWN;
	skip_spaces(&rest);
	if (!take_time(&rest, &line->time) &&
	    !(take_flags(&rest, &line->context) && take_time(&rest, &line->time)))
		return false;
	split_event(rest, line);
	return true;
}

static inline bool parse_with_brackets(struct text text, struct line *line)
{
	struct text search = { text.data, MIN(text.length, MAX_TASK_COLUMNS) }, before;

	while (text_take_until(&search, '[', &before))
		if (parse_after_task(text_between(search.data, text_end(text)), line) &&
		    parse_task(text_between(text.data, search.data - 1), line))
			return true;
	return false;
}

/* The kernel's own latency format counts microseconds, and follows them with a mark. */
static bool take_latency_time(struct text *text, int64_t *time)
{
	struct text rest = *text;
	uint64_t us;

	if (!text_take_u64(&rest, &us) || us >= TIME_LIMIT / NS_PER_US ||
	    !text_take(&rest, TEXT("us")) || rest.length < 2 || rest.data[1] != ':')
		return take_time(text, time);
	*time = (int64_t)us * NS_PER_US;
	*text = text_skip(rest, 2);
	return true;
}

/* In the latency format the flags follow the CPU's number directly: "sh-12   3d.h1. TIME:". */
static bool parse_latency(struct text text, struct line *line)
{
	struct text search = { text.data, MIN(text.length, MAX_TASK_COLUMNS) }, before;

	while (text_take_until(&search, ' ', &before)) {
		struct text rest = text_between(search.data, text_end(text));
		uint64_t cpu;

		if (text_take_u64(&rest, &cpu) && cpu < MAX_CPUS && rest.length &&
		    !is_digit(text_skip(rest, rest.length > 1).data[0]) &&
		    take_flags(&rest, &line->context) && take_latency_time(&rest, &line->time) &&
		    parse_task(text_between(text.data, search.data), line)) {
			line->cpu = (uint32_t)cpu;
			split_event(rest, line);
			return true;
		}
	}
	return false;
}

bool line_parse(struct text text, struct line *line)
{
	return parse_with_brackets(text, line) ? line->cpu < MAX_CPUS : parse_latency(text, line);
}

bool line_has_cpu_past_limit(struct text text, uint64_t *cpu)
{
	struct line line;

	*cpu = parse_with_brackets(text, &line) ? line.cpu : 0;
	return *cpu >= MAX_CPUS;
}

bool line_parse_loss(struct text text, uint32_t *cpu, uint64_t *count)
{
	uint64_t number;

	text = text_trim(text);
	if (!text_take(&text, TEXT("CPU:")) || !text_take_u64(&text, &number) ||
	    number >= MAX_CPUS || !text_take(&text, TEXT(" [")))
		return false;
	*cpu = (uint32_t)number;
	*count = 0;
	text_take(&text, TEXT("LOST "));
	text_take_u64(&text, count);
	return text_find(text, TEXT("EVENTS"));
}

bool line_is_filler(struct text text)
{
	static const char *const openings[] = { "#",	"=>",	  "cpus=",	    "version = ",
						"CPU ", "TRACE:", "capturing trace" };

	text = text_trim(text);
	for (size_t i = 0; i < ARRAY_SIZE(openings); i++)
		if (text_starts_with(text, text_of(openings[i])))
			return true;
	return text.length == 0;
}
