#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "common/units.h"
#include "recorder/saving/recover.h"

static void report(const struct recovery *recovery)
{
	const struct recording_totals *totals = &recovery->assembly.totals;
	const char *path = recovery->assembly.path.text;

	if (recovery->was_ring)
		cli_say("a flight recorder's ring ends with it; this is what the kernel held since");
	if (!recovery->has_kernels_part)
		cli_say("the instance was gone, and with it the last events");
	if (recovery->has_batches)
		cli_say("batched markers end where the recorder was killed");
	if (*recovery->held_instance.text)
		cli_say("a program still holds the instance %s; it is off, and a later record removes it",
			recovery->held_instance.text);
	if (recovery->has_samples)
		cli_say("the samples end where the recorder was killed, and programs' frames have addresses "
			"only; 'tracemark symbolize %s' names them",
			path);
	cli_say("%s: %" PRIu64 " events, %s, %" PRIu64 " lost%s", path, totals->events,
		size_label(totals->bytes).text, totals->lost_events,
		recovery->has_kernels_part && !recovery->has_batches
			? ""
			: " before the gap at its end (see the gaps table)");
}

static int run(int argc, char **argv)
{
	const int status = options_parse(&recover_command, NULL, argc, argv);
	struct destination destination = { 0 };
	struct error error = { 0 };

	if (status != GO_ON)
		return status;
	if (optind + 1 != argc)
		return cli_usage_error(&recover_command, "name the file that was being recorded");
	signal(SIGXFSZ, SIG_IGN);
	if (destination_open(&destination, argv[optind], calling_user(), &error))
		recover(&destination, report, &error);
	destination_close(&destination);
	return error.failed ? cli_fail(&error) : STATUS_DONE;
}

const struct command recover_command = {
	.name = "recover",
	.summary = "finish the recording that a killed recorder left",
	.usage = "tracemark recover FILE",
	.description = "Finishes what a killed 'tracemark record -o FILE' left behind: all that "
		       "it had drained, and what the kernel still holds. Removes its instance. "
		       "Run it as the recorder was run.",
	.examples = "sudo tracemark recover game.dat",
	.operands = OPERANDS_FILES,
	.run = run,
};
