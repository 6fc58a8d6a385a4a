#include <inttypes.h>
#include <limits.h>
#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/reading.h"
#include "common/escape.h"
#include "common/user.h"
#include "share/share.h"

#define LINE_WIDTH 100
#define TITLE_WIDTH 18
#define NAMES_ON_A_TERMINAL 25

struct request {
	struct reading reading;
	const char *output;
	uint64_t frame;
	ARRAY(struct keep_rule) rules;
	bool shows_all;
};

static int take_frame(const struct argument *argument)
{
	struct request *request = argument->request;
	struct text digits = text_of(argument->value);

	if (text_take_u64(&digits, &request->frame) && !digits.length && request->frame != NO_FRAME)
		return GO_ON;
	return cli_usage_error(&share_command, "'%s' is not the number of a frame",
			       argument->value);
}

static int take_keep(const struct argument *argument)
{
	struct request *request = argument->request;

	if (!array_extend(&request->rules, &request->reading.error))
		return cli_fail(&request->reading.error);
	request->rules.items[request->rules.count - 1].pattern = argument->value;
	return GO_ON;
}

static const struct option_row options[] = {
	{ "output", 'o', "OUT", "the file to write", STORES(struct request, output) },
	{ "frame", 0, "N", "only that frame, and a second before and after it",
	  .take = take_frame },
	{ INCLUDES(window_options, struct request, reading) },
	{ "keep", 0, "PATTERN",
	  "keep this program or thread too, or with a colon these events; * and ? are wildcards, "
	  "and it may be repeated",
	  .take = take_keep },
	{ INCLUDES(frame_options, struct request, reading) },
	{ "all", 0, NULL, "list every name, even on a terminal", SETS(struct request, shows_all) },
	{ INCLUDES(input_options, struct request, reading) },
	{ 0 },
};

static int parse(struct request *request, int argc, char **argv)
{
	const struct filter *filter = &request->reading.request.filter;
	const int status = options_parse(&share_command, request, argc, argv);

	if (status != GO_ON)
		return status;
	if (optind < argc && (!request->output || strcmp(request->output, "-") == 0))
		return cli_usage_error(&share_command, "name the file to write with -o");
	if (request->frame != NO_FRAME && (filter->from != INT64_MIN || filter->to != INT64_MAX))
		return cli_usage_error(&share_command, "give either --frame, or --from and --to");
	return reading_open(&request->reading, argc, argv);
}

/* Most people share their own recordings, which need not show whose names these are. */
static void add_local_names(struct scrubber *scrubber, uid_t owner)
{
	const uid_t users[] = { calling_user().uid, owner };
	char host[HOST_NAME_MAX + 1] = "";

	if (gethostname(host, sizeof(host) - 1) == 0)
		scrubber_add_host(scrubber, text_of(host));
	for (size_t i = 0; i < ARRAY_SIZE(users); i++) {
		const struct passwd *user = getpwuid(users[i]);

		if (user)
			scrubber_add_user(scrubber, text_of(user->pw_name));
	}
}

static void put_list(struct buffer *out, const char *title, const struct inventory_list *list,
		     bool has_own_lines, size_t most)
{
	size_t column = TITLE_WIDTH;

	if (!list->names.count)
		return;
	buffer_printf(out, "  %-*s", TITLE_WIDTH - 2, title);
	for (size_t i = 0; i < MIN(list->names.count, most); i++) {
		const struct text name = name_text(list->names.items[i]);

		if (i && (has_own_lines || column + name.length > LINE_WIDTH)) {
			buffer_printf(out, "%s\n%*s", has_own_lines ? "" : ",", TITLE_WIDTH, "");
			column = TITLE_WIDTH;
		} else if (i) {
			buffer_put(out, TEXT(", "));
		}
		escape_terminal(out, name);
		column += name.length + 2;
	}
	if (list->names.count > most)
		buffer_printf(out, "\n%*sand %zu more, which --all lists", TITLE_WIDTH, "",
			      list->names.count - most);
	buffer_put_char(out, '\n');
}

static void put_inventory(struct buffer *out, const struct inventory *inventory, size_t most)
{
	static const char *const titles[] = {
		[NAMED_FACTS] = "facts",
		[NAMED_PROGRAMS] = "programs",
		[NAMED_THREADS] = "threads",
		[NAMED_KERNEL_THREADS] = "kernel threads",
		[NAMED_DEVICES] = "devices",
		[NAMED_MODULES] = "modules",
		[NAMED_SOURCE_FILES] = "source files",
		[NAMED_FUNCTIONS] = "functions",
		[NAMED_ZONES] = "zones and such",
		[NAMED_MESSAGES] = "messages",
		[NAMED_IN_EVENTS] = "in kept events",
	};

	buffer_put(out, TEXT("\nIt still names:\n"));
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		put_list(out, titles[i], &inventory->lists[i],
			 i == NAMED_FACTS || i == NAMED_MESSAGES, most);
	if (!inventory->hidden_programs && !inventory->hidden_markers &&
	    !inventory->hidden_stacks && !inventory->lists[LEFT_OUT_EVENTS].names.count)
		return;
	buffer_printf(out,
		      "\nLeft out, unless --keep names them:\n  %-*s%zu, with %" PRIu64
		      " markers and %" PRIu64 " stacks\n",
		      TITLE_WIDTH - 2, "other programs", inventory->hidden_programs,
		      inventory->hidden_markers, inventory->hidden_stacks);
	put_list(out, "events", &inventory->lists[LEFT_OUT_EVENTS], false, most);
}

static void print_result(struct request *request, const struct share_result *result)
{
	struct buffer out;

	buffer_init_fd(&out, STDOUT_FILENO, "standard output", &request->reading.error);
	escape_terminal(&out, text_of(request->output));
	buffer_printf(&out, ": %s, %" PRIu64 " events, %s", duration_label(result->length).text,
		      result->events, size_label(result->size).text);
	if (result->first_frame != NO_FRAME)
		buffer_printf(&out, ", frames %" PRIu64 " to %" PRIu64, result->first_frame,
			      result->last_frame);
	buffer_put_char(&out, '\n');
	put_inventory(&out, &result->inventory,
		      request->shows_all || !isatty(STDOUT_FILENO) ? SIZE_MAX
								   : NAMES_ON_A_TERMINAL);
	buffer_flush(&out);
	buffer_finish(&out);

	for (size_t i = 0; i < request->rules.count; i++)
		if (!request->rules.items[i].has_matched)
			cli_say("warning: --keep '%s' matches no program, thread or event",
				request->rules.items[i].pattern);
	if (!result->inventory.lists[NAMED_PROGRAMS].names.count &&
	    !result->inventory.lists[NAMED_THREADS].names.count)
		cli_say("warning: no program keeps its name and markers; name yours with --keep");
}

/* Each CPU's pages wait in scratch files of their own. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void write_shared(struct request *request, struct output_file *file)
{
	struct reading *reading = &request->reading;
	struct share_result result;
	struct scrubber scrubber;
	const struct share_request share = {
		.trace = reading->request.trace,
		.from = reading->request.filter.from,
		.to = reading->request.filter.to,
		.frame = request->frame,
		.frames = reading->request.frames,
		.rules = request->rules.items,
		.rule_count = request->rules.count,
		.scrubber = &scrubber,
	};

	raise_descriptor_limit();
	scrubber_init(&scrubber, &reading->error);
	add_local_names(&scrubber, reading->source.st_uid);
	if (share_write(&share, file->fd, request->output, &result, &reading->error) &&
	    output_file_commit(file, &reading->error))
		print_result(request, &result);
	inventory_finish(&result.inventory);
	scrubber_finish(&scrubber);
}

static void share(struct request *request)
{
	struct reading *reading = &request->reading;
	const char *path = request->output;
	struct output_file file = { 0 };
	struct stat status;

	if (trace_is_file(reading->request.trace, path))
		error_set(&reading->error, "%s is the trace being read; choose another output",
			  path);
	else if ((stat(path, &status) == 0 && !S_ISREG(status.st_mode)) ||
		 (output_file_open(&file, path, &reading->source, &reading->error) &&
		  file.in_place))
		error_set(&reading->error, "cannot write %s: it is not a regular file", path);
	if (reading_may_print(reading))
		write_shared(request, &file);
	output_file_finish(&file);
}

static int run(int argc, char **argv)
{
	struct request request = { .frame = NO_FRAME };
	int status;

	reading_init(&request.reading, &share_command);
	status = parse(&request, argc, argv);
	if (status == GO_ON) {
		share(&request);
		status = reading_close(&request.reading);
	}
	free(request.rules.items);
	return status;
}

const struct command share_command = {
	.name = "share",
	.summary = "write a cut and anonymised copy, for a bug report",
	.usage = "tracemark share FILE -o OUT [OPTION]...",
	.description = "Copies a .dat file without the names of the host, users, folders and "
		       "other programs, and prints what the copy still names. Its frames keep "
		       "their numbers and verdicts.",
	.examples = "tracemark share trace.dat --frame 412 -o bug.dat\n"
		    "tracemark share trace.dat --from 10s --to 12s --keep gamescope -o bug.dat",
	.options = options,
	.operands = OPERANDS_FILES,
	.run = run,
};
