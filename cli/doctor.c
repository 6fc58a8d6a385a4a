#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/default_events.h"
#include "cli/doctor_desktop.h"
#include "cli/finding.h"
#include "cli/options.h"
#include "common/file.h"
#include "recorder/sampling/perf_events.h"
#include "recorder/threads.h"
#include "symbols/llvm_tools.h"

#define SMALL_BUFFER_KB 64

static void check_group(const struct instance *instance)
{
	char own[PATH_MAX] = "", path[PATH_MAX + 64], installed[PATH_MAX], remedy[PATH_MAX + 96];

	if (realpath("/proc/self/exe", own))
		*strrchr(own, '/') = '\0';
	snprintf(path, sizeof(path), "%s/../share/tracemark/tracing-group", own);
	snprintf(remedy, sizeof(remedy), "sudo %s enable $USER    # then log in again",
		 realpath(path, installed) ? installed : "scripts/tracing-group");
	if (instance->tracefs && instance_pool_exists())
		print_finding("without root", "the group 'tracing' can record", NULL);
	else
		print_finding("without root",
			      instance->tracefs ? "no group is set up to record"
						: "you are in no group that can record",
			      remedy);
	if (instance->tracefs)
		check_desktop(remedy);
}

static void check_top_markers(const struct instance *instance)
{
	const char *title = "  top-level";
	const int probes = open_top_level_file("kprobe_events", O_WRONLY | O_APPEND);

	if (faccessat(instance->lock_fd, COPY_OPTION, W_OK, AT_EACCESS) == 0)
		print_finding(title, "the kernel copies them", NULL);
	else if (probes >= 0)
		print_finding(title, "a kprobe on vfs_write catches them", NULL);
	else
		print_finding(title, "this kernel cannot copy them, and no kprobe can be added",
			      geteuid() ? "record with sudo"
					: "boot a kernel with CONFIG_KPROBE_EVENTS=y");
	close_if_open(probes);
}

static const char *remedy_for_tracefs(const struct error *error)
{
	if (geteuid() != 0)
		return "sudo tracemark doctor    # and record with sudo too";
	if (error->errnum == EROFS)
		return "sudo mount -o remount,rw /sys/kernel/tracing";
	if (error->errnum == ENODEV)
		return "sudo mount -t tracefs tracefs /sys/kernel/tracing    # needs CONFIG_FTRACE=y, "
		       "and in a container, --privileged";
	return "cat /sys/kernel/security/lockdown    # 'confidentiality' forbids tracing: "
	       "boot with lockdown=integrity";
}

static void check_markers(struct instance *instance)
{
	struct error error = { 0 };

	if (instance_write(instance, "tracing_on", "1", &error) &&
	    instance_write(instance, "trace_marker", "doctor", &error))
		print_finding("markers", "the kernel takes them", NULL);
	else
		print_finding("markers", error.message, "sudo dmesg    # says why tracing is off");
}

static void check_processes(struct instance *instance)
{
	const int option = instance_open(instance, "options/record-tgid", O_RDONLY);

	if (option >= 0 || in_first_pid_namespace())
		print_finding("processes", "threads are grouped by process", NULL);
	else
		print_finding("processes", "this PID namespace hides which process a thread is in",
			      "record outside the container");
	close_if_open(option);
}

/* The kernel shows zeros to those who may not see its addresses. */
static bool sees_kernel_addresses(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool sees = false;
	char line[512];

	while (symbols && fgets(line, sizeof(line), symbols)) {
		if (strstr(line, " T ")) {
			sees = strtoull(line, NULL, 16) != 0;
			break;
		}
	}
	if (symbols)
		fclose(symbols);
	return sees;
}

static void check_samples(void)
{
	const struct sample_options options = { .rate = 1 };
	struct perf_event_attr attributes;
	struct error error = { 0 };
	const struct sample_event *clock =
		perf_choose_clock(&options, SCOPE_COMMAND, &attributes, &error);

	if (!clock) {
		print_finding("samples", error.message,
			      "record with sudo    # and in a container, --cap-add PERFMON");
		return;
	}
	print_finding("samples",
		      clock->type == PERF_TYPE_HARDWARE
			      ? "CPU time is cycles"
			      : "CPU time is cpu-clock, for lack of hardware counters",
		      NULL);
	if (attributes.exclude_kernel)
		print_finding("kernel stacks", "only user code can be sampled",
			      "sudo sysctl kernel.perf_event_paranoid=1");
	else if (!sees_kernel_addresses())
		print_finding("kernel stacks", "their names are hidden",
			      "sudo sysctl kernel.kptr_restrict=1    # and record with sudo");
	else
		print_finding("kernel stacks", "they are sampled and named", NULL);
}

static void check_windows_names(void)
{
	char path[PATH_MAX];

	if (llvm_tool_find(LLVM_SYMBOLIZER, path) && llvm_tool_find(LLVM_DEMANGLER, path))
		print_finding("Windows names", "LLVM reads PDB files, and DWARF in Windows modules",
			      NULL);
	else
		print_finding(
			"Windows names", "they need " LLVM_SYMBOLIZER " and " LLVM_DEMANGLER,
			"sudo apt install llvm    # or your system's package, version 13 or later");
}

static bool speaks_of(const struct decoder_set *set, const struct kernel_event *event)
{
	const char *system = set->decoders->system;

	/* An old kernel may have the system under a shorter name: "fence", "gpu_sched". */
	for (const struct event_decoder *decoder = set->decoders; decoder->name; decoder++)
		if (strstr(system, decoder->system) && !strcmp(event->system, decoder->system) &&
		    !strcmp(event->name, decoder->name))
			return true;
	return false;
}

static void check_set(const struct decoder_set *set, const struct event_list *list)
{
	char detail[64] = "this kernel has none of the events";
	bool at_best = !set->better_with.event;
	size_t count = 0;

	for (size_t i = 0; i < list->events.count; i++) {
		const struct kernel_event *event = &list->events.items[i];

		count += event_is_selected(event) && speaks_of(set, event);
		at_best = at_best || fnmatch(set->better_with.event, event->name, 0) == 0;
	}
	if (count)
		snprintf(detail, sizeof(detail), "%zu event%s of %s", count, count == 1 ? "" : "s",
			 set->decoders->system);
	print_finding(set->title, detail, count ? NULL : set->remedy);
	if (count && !at_best)
		print_finding("  exact times", "this kernel lacks the events that give them",
			      set->better_with.remedy);
}

static bool check_events(struct error *error)
{
	struct rule_list defaults = { 0 };
	struct event_list list = { 0 };

	if (add_default_events(&defaults, error) && event_list_read(&list, error) &&
	    event_list_select(&list, defaults.rules.items, defaults.rules.count, error))
		for (size_t i = 0; decoder_sets[i]; i++)
			if (decoder_sets[i]->title)
				check_set(decoder_sets[i], &list);
	event_list_finish(&list);
	rule_list_finish(&defaults);
	return !error->failed;
}

static int run(int argc, char **argv)
{
	const int status = options_parse(&doctor_command, NULL, argc, argv);
	struct instance instance = { 0 };
	struct error error = { 0 };

	if (status != GO_ON)
		return status;
	if (optind < argc)
		return cli_usage_error(&doctor_command, "unexpected argument '%s'", argv[optind]);

	if (instance_create(&instance, SMALL_BUFFER_KB, &error)) {
		print_finding("tracefs", "an instance can be made, on clock mono", NULL);
		check_markers(&instance);
		check_top_markers(&instance);
		check_processes(&instance);
		check_samples();
		if (!check_events(&error))
			cli_fail(&error);
	} else {
		print_finding("tracefs", error.message, remedy_for_tracefs(&error));
	}
	check_windows_names();
	if (instance.tracefs || geteuid() != 0)
		check_group(&instance);
	instance_destroy(&instance);
	return error.failed ? STATUS_FAILED : STATUS_DONE;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say what this machine can record",
	.usage = "tracemark doctor",
	.description = "Says what this machine can record, and the command that mends each "
		       "lack. The exit status is 1 if nothing can be recorded.",
	.examples = "sudo tracemark doctor",
	.run = run,
};
