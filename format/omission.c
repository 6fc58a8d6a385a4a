#include "format/omission.h"

#include <stdio.h>

#include "format/private_option.h"

_Static_assert(sizeof(struct omission) == 24, "a layout of the file");

static const struct {
	const char *what, *why;
} reasons[OMISSION_REASONS + 1] = {
	[OMITTED_TAKEN] = { "markers", "they go to another recorder, until that one ends" },
	[OMITTED_FORBIDDEN] = { "markers",
				"it belongs to another user, or does not let itself be inspected; record with sudo" },
	[OMITTED_OTHER_PROTOCOL] = { "markers",
				     "it was built with another version of tracemark.h; rebuild it with this one's" },
	[OMITTED_SANDBOXED] = { "markers",
				"it has given itself a seccomp filter, which might kill it for answering; start it with 'tracemark record -- COMMAND'" },
	[OMITTED_NEEDS_BATCHES] = { "markers",
				    "its seccomp filter or network namespace allows only batches, and in a PID namespace those cannot be matched with the kernel's threads; record from outside the namespace" },
	[OMITTED_PRIVILEGED] = { "markers",
				 "it has file capabilities or is set-user-ID, and so gives them to root alone; record with sudo" },
	[OMITTED_PRIVILEGED_SAMPLES] = { "samples",
					 "it has file capabilities or is set-user-ID, so the kernel stopped sampling it and its children; use 'sudo tracemark record --sample -p PID', or run a copy of the file" },
	[OMITTED_PRIVILEGED_PRESENTS] = { "presents",
					  "it has file capabilities or is set-user-ID, so it ignores LD_PRELOAD, and does not pass it on; run a copy of the file" },
	[OMITTED_NO_RING] = { "some markers",
			      "a thread could not make its ring; raise 'ulimit -n' and 'ulimit -v', leave room in /dev/shm, or use --markers text" },
	[OMITTED_NO_TICKET] = { "first markers",
				"it had to be searched for; let it inherit TRACEMARK_RECORDER" },
	[OMITTED_ANSWERED_LATE] = { "some markers",
				    "it waited a second for the recorder and went on without; keep the recorder running" },
	[OMITTED_LEFT_RUNNING] = { "later events",
				   "it outlived the command; record it with -p, or keep the command running" },
	[OMISSION_REASONS] = { "some events", "a later version of tracemark can say why" },
};

struct omission_text omission_describe(const struct omission *omission)
{
	const uint32_t reason =
		omission->reason < OMISSION_REASONS ? omission->reason : OMISSION_REASONS;
	const char *what = reasons[reason].what;
	struct omission_text sentence;

	snprintf(sentence.text, sizeof(sentence.text), "%s%s of process %u (%.*s) are left out: %s",
		 text_starts_with(text_of(what), TEXT("some ")) ? "" : "the ", what, omission->pid,
		 (int)sizeof(omission->name), omission->name, reasons[reason].why);
	return sentence;
}

void omission_put_part(struct buffer *out, const struct omission *omission)
{
	part_begin(out, PART_OMISSION, sizeof(*omission));
	buffer_put_bytes(out, omission, sizeof(*omission));
}

bool omission_read_part(struct cursor part, struct omission *omission)
{
	struct text name;

	omission->pid = cursor_u32(&part);
	omission->reason = cursor_u32(&part);
	name = cursor_text(&part, sizeof(omission->name));
	snprintf(omission->name, sizeof(omission->name), "%.*s", TEXT_ARGS(name));
	return !part.overrun;
}
