#include "recorder/kernel/machine_counters.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/units.h"
#include "format/machine_counter.h"
#include "format/private_option.h"
#include "recorder/kernel/quotas.h"

#define SEARCH_PERIOD (300 * NS_PER_MS)
#define MOST_COUNTERS 1024
#define MOST_READINGS (1024 * 1024)
#define MOST_READINGS_IN_RING 12000

enum reading_form {
	FORM_NUMBER,
	FORM_HERTZ,
	FORM_FLAG, /* counted each time that it is set */
	FORM_LOAD,
	FORM_QUOTA,
};

struct series {
	struct machine_counter_head head;
	enum reading_form form;
	char *path, *subject;
	struct machine_reading latest; /* its time is 0 before the first */
	uint64_t busy_ticks, all_ticks;
	ARRAY(struct machine_reading) readings; /* only where the value changed */
};

struct machine_counters {
	const char *root;
	struct error *error;
	size_t most_readings;
	bool knows_pids;
	int64_t next_search;
	ARRAY(struct series) series;
};

static void add_series(struct machine_counters *counters, struct series series, const char *path,
		       struct text subject)
{
	for (size_t i = 0; i < counters->series.count; i++)
		if (counters->series.items[i].head.number == series.head.number &&
		    strcmp(counters->series.items[i].path, path) == 0)
			return;
	if (counters->series.count == MOST_COUNTERS)
		return;
	series.path = strdup(path);
	series.subject = strndup(subject.data, subject.length);
	if (series.path && series.subject && array_extend(&counters->series, counters->error)) {
		counters->series.items[counters->series.count - 1] = series;
		return;
	}
	error_no_memory(counters->error);
	free(series.path);
	free(series.subject);
}

static uint32_t cpu_in(const char *path)
{
	const char *name = strstr(path, "/cpu/cpu");

	return name ? (uint32_t)strtoul(name + strlen("/cpu/cpu"), NULL, 10) : 0;
}

static void find_files(struct machine_counters *counters)
{
	static const struct {
		const char *pattern, *subject;
		enum machine_counter_kind kind;
		enum reading_form form;
	} files[] = {
		{ "/proc/stat", "", MACHINE_CPU_LOAD, FORM_LOAD },
		{ "/sys/devices/system/cpu/cpu[0-9]*/cpufreq/scaling_cur_freq", "",
		  MACHINE_CPU_CLOCK, FORM_NUMBER },
		{ "/sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_total_time_ms",
		  "CPU", MACHINE_TOO_HOT, FORM_NUMBER },
		{ "/sys/class/drm/card[0-9]/device/hwmon/hwmon*/freq1_input", "", MACHINE_GPU_CLOCK,
		  FORM_HERTZ },
		{ "/sys/class/drm/card[0-9]/gt_act_freq_mhz", "", MACHINE_GPU_CLOCK, FORM_NUMBER },
		{ "/sys/class/drm/card[0-9]/device/tile0/gt0/freq0/act_freq", "", MACHINE_GPU_CLOCK,
		  FORM_NUMBER },
		{ "/sys/class/drm/card[0-9]/device/devfreq/*/cur_freq", "", MACHINE_GPU_CLOCK,
		  FORM_HERTZ },
		{ "/sys/class/drm/card[0-9]/gt/gt0/throttle_reason_thermal", "GPU", MACHINE_TOO_HOT,
		  FORM_FLAG },
		{ "/sys/class/drm/card[0-9]/device/tile0/gt0/freq0/throttle/reason_thermal", "GPU",
		  MACHINE_TOO_HOT, FORM_FLAG },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		char pattern[PATH_MAX];
		glob_t found = { 0 };

		snprintf(pattern, sizeof(pattern), "%s%s", counters->root, files[i].pattern);
		glob(pattern, 0, NULL, &found);
		for (size_t at = 0; at < found.gl_pathc; at++) {
			const char *path = found.gl_pathv[at], *card = strstr(path, "/drm/card");
			const uint32_t number =
				card ? (uint32_t)(card[strlen("/drm/card")] - '0') : cpu_in(path);

			add_series(
				counters,
				(struct series){ { files[i].kind, number }, .form = files[i].form },
				path, text_of(files[i].subject));
		}
		globfree(&found);
	}
}

struct machine_counters *machine_counters_create(const char *root, bool keeps_all, bool knows_pids,
						 struct error *error)
{
	struct machine_counters *counters = allocate(1, sizeof(*counters), error);

	if (!counters)
		return NULL;
	*counters = (struct machine_counters){ root, error,
					       keeps_all ? MOST_READINGS : MOST_READINGS_IN_RING,
					       knows_pids, .next_search = 0 };
	find_files(counters);
	return counters;
}

/* The first line of /proc/stat has ticks of user, nice, system, idle, iowait, and more work. */
static bool parse_load(struct series *series, struct text text, uint64_t *value)
{
	const uint64_t busy_before = series->busy_ticks, all_before = series->all_ticks;
	uint64_t ticks;

	series->busy_ticks = series->all_ticks = 0;
	text_take(&text, TEXT("cpu "));
	for (int field = 0;
	     field < 8 && text_take(&text, TEXT(" ")) && text_take_u64(&text, &ticks); field++) {
		series->all_ticks += ticks;
		series->busy_ticks += field == 3 || field == 4 ? 0 : ticks;
	}
	if (!all_before || series->all_ticks <= all_before || series->busy_ticks < busy_before)
		return false;
	*value = MIN(100 * (series->busy_ticks - busy_before) / (series->all_ticks - all_before),
		     100);
	return true;
}

/* To read a sleeping GPU's clock would wake it. */
static bool is_suspended(const char *path)
{
	const char *card = strstr(path, "/drm/card");
	char status_path[PATH_MAX], storage[16];

	if (!card)
		return false;
	snprintf(status_path, sizeof(status_path), "%.*s/device/power/runtime_status",
		 (int)(card - path) + (int)strlen("/drm/card0"), path);
	return text_starts_with(read_small_file(status_path, storage, sizeof(storage)),
				TEXT("suspend"));
}

static bool read_value(struct series *series, uint64_t *value)
{
	char storage[512];
	struct text text = is_suspended(series->path)
				   ? TEXT("")
				   : read_small_file(series->path, storage, sizeof(storage));

	if (series->form == FORM_LOAD)
		return parse_load(series, text, value);
	if (series->form == FORM_QUOTA)
		return quota_parse_throttled(text, value);
	if (!text_take_u64(&text, value))
		return false;
	if (series->form == FORM_FLAG)
		*value = series->latest.value + (*value != 0);
	if (series->form == FORM_HERTZ)
		*value /= 1000000;
	return true;
}

static void store(struct machine_counters *counters, struct series *series,
		  struct machine_reading reading)
{
	const size_t half = counters->most_readings / 2;

	if (series->readings.count == counters->most_readings) {
		memmove(series->readings.items, series->readings.items + half,
			half * sizeof(reading));
		series->readings.count = half;
	}
	if (array_extend(&series->readings, counters->error))
		series->readings.items[series->readings.count - 1] = reading;
}

static void read_series(struct machine_counters *counters, struct series *series, int64_t now)
{
	const bool is_total =
		series->head.kind == MACHINE_THROTTLED || series->head.kind == MACHINE_TOO_HOT;
	const struct machine_reading before = series->latest;
	const size_t count = series->readings.count;
	uint64_t value;

	if (!read_value(series, &value))
		return;
	series->latest = (struct machine_reading){ now, value };
	if (before.time && value == before.value)
		return;
	/* A level is the mean since the reading before. A total has grown since then. */
	if (!is_total) {
		store(counters, series,
		      (struct machine_reading){ before.time ? before.time : now, value });
	} else if (before.time) {
		if (!count || series->readings.items[count - 1].time != before.time)
			store(counters, series, before);
		store(counters, series, series->latest);
	}
}

static void add_quota(void *context, pid_t pid, const char *statistics, struct text name)
{
	struct machine_counters *counters = context;

	add_series(counters,
		   (struct series){ { MACHINE_THROTTLED, counters->knows_pids ? (uint32_t)pid : 0 },
				    .form = FORM_QUOTA },
		   statistics, name);
}

void machine_counters_read(struct machine_counters *counters, int64_t now, pid_t pid)
{
	if (pid && now >= counters->next_search) {
		quotas_visit(counters->root, pid, add_quota, counters);
		counters->next_search = now + SEARCH_PERIOD;
	}
	for (size_t i = 0; i < counters->series.count; i++)
		read_series(counters, &counters->series.items[i], now);
}

/* Nothing ties a clock to a queue. Of several GPUs, the one whose clock moves most is in use. */
static const struct series *busiest_gpu(const struct machine_counters *counters)
{
	const struct series *busiest = NULL;

	for (size_t i = 0; i < counters->series.count; i++) {
		const struct series *series = &counters->series.items[i];

		if (series->head.kind == MACHINE_GPU_CLOCK &&
		    (!busiest || series->readings.count > busiest->readings.count))
			busiest = series;
	}
	return busiest;
}

void machine_counters_put_parts_since(const struct machine_counters *counters, int64_t time,
				      struct buffer *out)
{
	const struct series *gpu = busiest_gpu(counters);

	for (size_t i = 0; i < counters->series.count; i++) {
		const struct series *series = &counters->series.items[i];
		const size_t name_size = strlen(series->subject) + 1;
		size_t first = series->readings.count ? series->readings.count - 1 : 0, size;

		while (first && series->readings.items[first].time >= time)
			first--;
		size = (series->readings.count - first) * sizeof(*series->readings.items);
		if (!size || (series->head.kind == MACHINE_GPU_CLOCK && series != gpu))
			continue;
		part_begin(out, PART_MACHINE_COUNTER, sizeof(series->head) + name_size + size);
		buffer_put_bytes(out, &series->head, sizeof(series->head));
		buffer_put_bytes(out, series->subject, name_size);
		buffer_put_bytes(out, series->readings.items + first, size);
	}
}

void machine_counters_put_parts(const struct machine_counters *counters, struct buffer *out)
{
	machine_counters_put_parts_since(counters, INT64_MIN, out);
}

void machine_counters_destroy(struct machine_counters *counters)
{
	for (size_t i = 0; counters && i < counters->series.count; i++) {
		free(counters->series.items[i].path);
		free(counters->series.items[i].subject);
		free(counters->series.items[i].readings.items);
	}
	if (counters)
		free(counters->series.items);
	free(counters);
}
