#include "parser/unpack/search.h"

#include <stdio.h>

#include "common/file.h"
#include "parser/text/process_dump.h"
#include "parser/unpack/foreign.h"
#include "parser/unpack/wrapper.h"

#define LONGEST_LIST 600

/* These have a magic number. Perfetto's files and text have none, and come after all else. */
static const struct input_format *const binary_formats[] = { &dat_format, &etl_format };
static const struct wrapper *const wrappers[] = { &archive_wrapper, &atrace_wrapper,
						  &encoding_wrapper, &systrace_wrapper };

enum rank {
	RANK_UNWANTED,
	RANK_POSSIBLE,
	RANK_LIKELY,
};

struct search {
	struct error *error;
	const char *member;
	struct progress *progress;
	uint64_t unpacked, most_unpacked;
	size_t depth;
	struct buffer name; /* of the member being searched, within those around it */
	bool is_damaged;    /* that member is */

	struct buffer list; /* of the traces' names */
	size_t traces, unlisted;
	enum rank best_rank;
	size_t best_count;
	struct input best;
	const struct input_format *best_format;
	size_t best_place;	    /* among the traces, from 1 */
	struct buffer process_dump; /* that came with it */

	const char *foreign; /* the first file that is another tool's trace */
	bool was_wrapped;
	char damage[200];
};

/* At most one is set. */
struct identity {
	const struct input_format *format;
	const struct wrapper *wrapper;
	const char *foreign;
};

static struct identity identify(struct cursor head)
{
	const char *foreign;

	for (size_t i = 0; i < ARRAY_SIZE(binary_formats); i++)
		if (binary_formats[i]->recognise(head))
			return (struct identity){ .format = binary_formats[i] };
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++)
		if (wrappers[i]->recognise(head))
			return (struct identity){ .wrapper = wrappers[i] };
	foreign = describe_foreign(head);
	if (foreign)
		return (struct identity){ .foreign = foreign };
	if (perfetto_format.recognise(head))
		return (struct identity){ .format = &perfetto_format };
	return (struct identity){ .format = text_format.recognise(head) ? &text_format : NULL };
}

/* "@2" is the second trace, for those that have one name between them, or none. */
static bool names_next_place(const struct search *search, struct text wanted)
{
	uint64_t place;

	return text_take(&wanted, TEXT("@")) && text_take_u64(&wanted, &place) && !wanted.length &&
	       place == search->traces + 1;
}

static enum rank rank_of(const struct search *search, const struct input_format *format,
			 struct cursor head)
{
	const struct text name = buffer_text(&search->name);
	struct text wanted, folder;

	if (!search->member)
		return format->is_doubtful && format->is_doubtful(head) ? RANK_POSSIBLE
									: RANK_LIKELY;
	wanted = text_of(search->member);
	if (text_equals(name, wanted) || names_next_place(search, wanted))
		return RANK_LIKELY;
	for (struct text rest = name; text_take_until(&rest, '/', &folder);)
		if (text_equals(rest, wanted))
			return RANK_POSSIBLE;
	return RANK_UNWANTED;
}

/* Returns whether it is the best so far. */
static bool count_trace(struct search *search, enum rank rank)
{
	const struct text name = buffer_text(&search->name);

	if (search->unlisted || buffer_text(&search->list).length + name.length > LONGEST_LIST)
		search->unlisted++;
	else
		buffer_printf(&search->list, "%s'%.*s'",
			      search->traces > search->unlisted ? ", " : "", TEXT_ARGS(name));
	search->traces++;
	if (rank > search->best_rank)
		search->best_count = 0;
	search->best_rank = MAX(search->best_rank, rank);
	return rank && rank == search->best_rank && search->best_count++ == 0;
}

static struct cursor head_of(const struct input *input)
{
	struct cursor bytes = input->bytes;

	return cursor_slice(&bytes, MIN(bytes.left, HEAD_SIZE));
}

/* The progress of the wrapper around this one goes on afterwards. */
static void unwrap(struct search *search, const struct wrapper *wrapper, const struct input *input)
{
	struct progress *progress = search->progress;
	const struct progress outer = progress ? *progress : (struct progress){ 0 };

	search->was_wrapped = true;
	progress_begin(progress, input->size);
	search->depth++;
	wrapper->unwrap(search, input);
	search->depth--;
	progress_end(progress);
	if (progress)
		*progress = outer;
}

/* Takes over the input. */
static void explore(struct search *search, struct input *input)
{
	const struct identity identity = identify(head_of(input));

	input->progress = search->progress;
	if (identity.format &&
	    count_trace(search, rank_of(search, identity.format, head_of(input)))) {
		if (search->best_format)
			input_close(&search->best);
		search->best = *input;
		search->best.is_damaged = search->is_damaged;
		search->best_format = identity.format;
		search->best_place = search->traces;
		buffer_finish(&search->process_dump);
		buffer_init(&search->process_dump, search->error);
		return;
	}
	if (identity.wrapper && search->depth == MAX_WRAPPINGS) {
		error_set(search->error, "it is packed more than %d times over", MAX_WRAPPINGS);
	} else if (identity.wrapper) {
		unwrap(search, identity.wrapper, input);
	} else if (!search->foreign) {
		search->foreign = identity.foreign;
	}
	input_close(input);
}

/* Returns the length to go back to. */
static size_t enter(struct search *search, struct text name)
{
	const size_t length = buffer_text(&search->name).length;

	text_take(&name, TEXT("./"));
	if (length && name.length)
		buffer_put_char(&search->name, '/');
	buffer_put(&search->name, name);
	return length;
}

static void leave(struct search *search, size_t length)
{
	if (!search->error->failed)
		search->name.at = search->name.start + length;
}

struct error *search_error(struct search *search)
{
	return search->error;
}

bool search_wants(struct search *search, struct text name, struct cursor head)
{
	const struct identity identity = identify(head);
	const size_t outside = enter(search, name);
	const enum rank rank =
		identity.format ? rank_of(search, identity.format, head) : RANK_UNWANTED;
	const bool is_wanted = identity.wrapper || rank > search->best_rank;

	if (identity.format && !is_wanted)
		count_trace(search, rank);
	if (!search->foreign)
		search->foreign = identity.foreign;
	leave(search, outside);
	return is_wanted;
}

bool search_spend(struct search *search, uint64_t size)
{
	if (size <= search->most_unpacked - search->unpacked) {
		search->unpacked += size;
		return !search->error->failed;
	}
	return error_set(
		search->error,
		"it unpacks to more than %s, the limit for its size; if you trust it, unpack it yourself",
		size_label(search->most_unpacked).text);
}

void search_note_damage(struct search *search, const char *what)
{
	if (!*search->damage)
		strncat(search->damage, what, sizeof(search->damage) - 1);
}

size_t search_choice(const struct search *search)
{
	return search->best_place;
}

struct buffer *search_process_dump(struct search *search)
{
	return &search->process_dump;
}

bool unwrapped_begin(struct unwrapped *unwrapped, struct search *search, struct text name)
{
	const int fd = search->error->failed ? -1 : scratch_open(search->error);

	*unwrapped = (struct unwrapped){ .search = search, .name = name };
	if (fd >= 0)
		buffer_init_fd(&unwrapped->out, fd, "a scratch file (TMPDIR names their folder)",
			       search->error);
	return fd >= 0;
}

void unwrapped_end(struct unwrapped *unwrapped, bool is_wanted)
{
	struct search *search = unwrapped->search;
	const bool was_damaged = search->is_damaged;
	struct input input = { .fd = unwrapped->out.fd };
	size_t outside;

	buffer_flush(&unwrapped->out);
	buffer_finish(&unwrapped->out);
	if (!is_wanted || search->error->failed || !input_map(&input, search->error) ||
	    !input.size) {
		input_close(&input);
		return;
	}
	outside = enter(search, unwrapped->name);
	search->is_damaged |= unwrapped->is_damaged;
	explore(search, &input);
	search->is_damaged = was_damaged;
	leave(search, outside);
}

static void explain(struct search *search)
{
	const struct text list = buffer_text(&search->list);
	char more[40] = "";

	if (search->unlisted)
		snprintf(more, sizeof(more), " and %zu more", search->unlisted);
	if (search->best_count > 1)
		error_set(
			search->error,
			"it holds %zu traces, so choose one with --member: %.*s%s (@1 is the first)",
			search->traces, TEXT_ARGS(list), more);
	else if (search->traces && text_equals(list, TEXT("''")))
		error_set(search->error, "it is one trace with no members, so leave out --member");
	else if (search->traces)
		error_set(search->error, "it holds no trace named '%s', only %.*s%s",
			  search->member, TEXT_ARGS(list), more);
	else if (search->foreign)
		error_set(search->error, "it %s %s", search->was_wrapped ? "holds" : "is",
			  search->foreign);
	else if (*search->damage)
		error_set(search->error, "no trace can be unpacked from it: %s", search->damage);
	else
		error_set(search->error,
			  "not a trace: it %s no trace-cmd .dat file, ETL file, Perfetto trace or "
			  "ftrace text (which must be UTF-8, or begin with a byte-order mark)",
			  search->was_wrapped ? "holds" : "is");
}

const struct input_format *search_for_trace(struct input *input, const char *member,
					    struct catalog *catalog)
{
	struct search search = {
		.error = catalog->error,
		.member = member,
		.progress = input->progress,
		.most_unpacked = MIN(MIN(input->size, MAX_UNPACKED_SIZE) * MAX_UNPACKED_RATIO +
					     UNPACKED_ALLOWANCE,
				     MAX_UNPACKED_SIZE),
		.best = { .fd = -1 },
	};

	buffer_init(&search.name, search.error);
	buffer_init(&search.list, search.error);
	buffer_init(&search.process_dump, search.error);
	explore(&search, input);
	*input = search.best;
	if (search.best_count != 1)
		explain(&search);
	else if (*search.damage)
		catalog_warn(catalog, "the packed file is cut short or damaged: %s", search.damage);
	if (!search.error->failed)
		process_dump_read(catalog, buffer_text(&search.process_dump));
	buffer_finish(&search.process_dump);
	buffer_finish(&search.list);
	buffer_finish(&search.name);
	return search.error->failed ? NULL : search.best_format;
}
