#include "cli/frame_meter.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/escape.h"
#include "format/dat_writer.h"
#include "recorder/saving/save.h"

/* Each cut leaves a partly filled page of each CPU in the file. */
#define PERIOD (500 * NS_PER_MS)
#define LONGEST_SILENCE (2 * NS_PER_S)

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define LEAVE_LAST_ROW "\033D\033M"
#define ERASE_ROW "\033[K"
#define STOP_WRAPPING "\033[?7l"
#define RESUME_WRAPPING "\033[?7h"

static struct frame_meter *meter_of(struct page_observer *observer)
{
	return container_of(observer, struct frame_meter, observer);
}

static bool begin(struct page_observer *observer, const struct recording *recording,
		  struct error *error)
{
	struct frame_meter *meter = meter_of(observer);
	const struct growing_options options = { &meter->frames.cutter.sink,
						 .look_up = thread_look_up };
	struct buffer front;

	meter->error = error;
	meter->page_size = recording->layout->page_size;
	meter->began = monotonic_now();
	running_frames_init(&meter->frames, meter->options, error);
	buffer_init(&front, error);
	dat_put_empty(&front, recording->layout);
	if (!error->failed)
		meter->trace = growing_trace_open(buffer_text(&front), options, error);
	buffer_finish(&front);
	return meter->trace;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the observer's signature */
static void take_page(struct page_observer *observer, uint32_t stream, uint8_t *page)
{
	const struct frame_meter *meter = meter_of(observer);

	growing_trace_add_page(meter->trace, stream,
			       (struct text){ (const char *)page, meter->page_size });
}

/* Returns the frames a second since the last cut; 0 if none has ended. */
static double count_frames(struct frame_meter *meter, const struct running_set *main_set)
{
	const struct running_frames *frames = &meter->frames;
	int64_t start = NO_TIME, end = NO_TIME;
	uint64_t count = 0;

	for (size_t i = 0; main_set && i < frames->fresh.count; i++) {
		const struct running_frame *frame = &frames->fresh.items[i];

		if (frame->span.set != main_set->set)
			continue;
		start = count++ ? start : frame->span.start;
		end = frame->span.end;
		meter->late += frame->late;
		if (frame->late)
			meter->latest_late = end - frame->span.start;
	}
	meter->count += count;
	return end > start ? (double)count * NS_PER_S / (double)(end - start) : 0;
}

static void put_line(struct buffer *out, const struct frame_meter *meter,
		     const struct running_set *main_set, double rate, int64_t time)
{
	const struct thread *thread = main_set ? main_set->set->thread : NULL;

	buffer_printf(out, "tracemark: %" PRId64 " s, ", (time - meter->began) / NS_PER_S);
	if (meter->count)
		buffer_printf(out, "%.0f fps, %" PRIu64 " of %" PRIu64 " frames late", rate,
			      meter->late, meter->count);
	else
		buffer_put(out, TEXT("no frames so far"));
	if (meter->late)
		buffer_printf(out, " (the last took %s)", duration_label(meter->latest_late).text);
	if (thread && process_name(thread)) {
		buffer_put(out, TEXT(" in "));
		escape_terminal(out, name_text(process_name(thread)));
	}
	buffer_put(out, TEXT("; Ctrl-C stops"));
}

/*
 * The line has the terminal's last row, and the game's output scrolls above it. Without a line, the
 * row is given back.
 */
static void show(struct frame_meter *meter, struct text line)
{
	struct winsize size = { 0 };
	struct error ignored = { 0 };
	struct buffer out;

	buffer_init_fd(&out, STDERR_FILENO, "standard error", &ignored);
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row < 3)
		buffer_printf(&out, "\r" ERASE_ROW "%.*s\r", TEXT_ARGS(line));
	else if (line.length)
		buffer_printf(&out,
			      LEAVE_LAST_ROW SAVE_CURSOR
			      "\033[1;%dr\033[%dH" ERASE_ROW STOP_WRAPPING
			      "%.*s" RESUME_WRAPPING RESTORE_CURSOR,
			      size.ws_row - 1, size.ws_row, TEXT_ARGS(line));
	else
		buffer_printf(&out, SAVE_CURSOR "\033[r\033[%dH" ERASE_ROW RESTORE_CURSOR,
			      size.ws_row);
	buffer_flush(&out);
	buffer_finish(&out);
	meter->is_shown = line.length;
}

/* The recorder must not wait for a terminal that Ctrl-S or a slow link holds up. */
static bool may_show(void)
{
	struct pollfd terminal = { STDERR_FILENO, POLLOUT, 0 };
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return (foreground < 0 || foreground == getpgrp()) && poll(&terminal, 1, 0) == 1;
}

static bool cut(struct page_observer *observer, int64_t time, const struct recording *recording)
{
	struct frame_meter *meter = meter_of(observer);
	struct running_frames *frames = &meter->frames;
	const struct running_set *main_set;
	struct buffer line;

	growing_trace_advance(meter->trace, time, recording->sites);
	running_frames_settle(frames);
	main_set = running_frames_main(frames, time - LONGEST_SILENCE);
	buffer_init(&line, meter->error);
	put_line(&line, meter, main_set, count_frames(meter, main_set), time);
	if (may_show())
		show(meter, buffer_text(&line));
	buffer_finish(&line);

	frames->fresh.count = 0;
	/* The totals are ours, and a few frames set the pace again. */
	if (growing_trace_compact(meter->trace, frames->cutter.sets.count)) {
		running_frames_finish(frames);
		running_frames_init(frames, meter->options, meter->error);
	}
	return true;
}

static void end(struct page_observer *observer)
{
	if (meter_of(observer)->is_shown)
		show(meter_of(observer), TEXT(""));
}

void frame_meter_init(struct frame_meter *meter, const struct frame_options *options)
{
	*meter = (struct frame_meter){ { begin, take_page, cut, end, .period = PERIOD },
				       .options = options };
}

void frame_meter_finish(struct frame_meter *meter)
{
	growing_trace_close(meter->trace);
	running_frames_finish(&meter->frames);
}
