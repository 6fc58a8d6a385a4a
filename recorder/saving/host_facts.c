#include "recorder/saving/host_facts.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "common/units.h"
#include "format/private_option.h"
#include "symbols/files.h"

struct facts {
	const char *root;
	struct buffer list; /* keys and values, each with its NUL */
	struct buffer file;
};

static void begin_fact(struct facts *facts, const char *key)
{
	buffer_put_bytes(&facts->list, key, strlen(key) + 1);
}

static void end_fact(struct facts *facts)
{
	buffer_put_char(&facts->list, '\0');
}

static void put_fact(struct facts *facts, const char *key, struct text value)
{
	if (!value.length)
		return;
	begin_fact(facts, key);
	buffer_printf(&facts->list, "%.*s", TEXT_ARGS(value));
	end_fact(facts);
}

/* Lasts until the next file is read. */
static struct text read_file(struct facts *facts, const char *folder, const char *name)
{
	buffer_clear(&facts->file);
	read_and_close(open_regular(AT_FDCWD, 0, "%s/%s", folder, name), &facts->file);
	return text_trim(buffer_text(&facts->file));
}

/* From the first line of "KEY = VALUE" or the like that has this key. */
static struct text value_in(struct text text, const char *key, char separator)
{
	for (struct text line, before; text_take_line(&text, &line);)
		if (text_take_until(&line, separator, &before) &&
		    text_equals(text_trim(before), text_of(key)))
			return text_trim(line);
	return TEXT("");
}

static void put_system(struct facts *facts)
{
	struct text name =
		value_in(read_file(facts, facts->root, "etc/os-release"), "PRETTY_NAME", '=');
	struct utsname host;

	if (text_take(&name, TEXT("\"")) && name.length)
		name.length--;
	put_fact(facts, "system", name);
	if (uname(&host) == 0) {
		begin_fact(facts, "kernel");
		buffer_printf(&facts->list, "%s %s %s", host.sysname, host.release, host.machine);
		end_fact(facts);
	}
}

static void put_processor(struct facts *facts)
{
	const struct text info = read_file(facts, facts->root, "proc/cpuinfo");
	struct text model = value_in(info, "model name", ':');

	if (!model.length) /* Arm's kernels name the board instead */
		model = read_file(facts, facts->root, "sys/firmware/devicetree/base/model");
	put_fact(facts, "cpu", model);
	put_fact(facts, "cpu_governor",
		 read_file(facts, facts->root,
			   "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"));
}

static void put_memory(struct facts *facts)
{
	struct text total =
		value_in(read_file(facts, facts->root, "proc/meminfo"), "MemTotal", ':');
	uint64_t kib;

	if (text_take_u64(&total, &kib))
		put_fact(facts, "memory", text_of(size_label(kib * 1024).text));
}

/* "card0: DRIVER, PCI 1002:163F", with the version of a driver that has its own. */
static void put_card(struct facts *facts, const char *folder)
{
	const struct text device = read_file(facts, folder, "device/uevent");
	const struct text driver = value_in(device, "DRIVER", '=');
	const struct text pci = value_in(device, "PCI_ID", '=');
	const struct text compatible = value_in(device, "OF_COMPATIBLE_0", '=');
	const struct text alias = value_in(device, "MODALIAS", '=');
	const struct text model = pci.length ? pci : compatible.length ? compatible : alias;
	struct text version;

	buffer_printf(&facts->list, "%s: %.*s%s%s%.*s", strrchr(folder, '/') + 1, TEXT_ARGS(driver),
		      driver.length && model.length ? ", " : "", pci.length ? "PCI " : "",
		      TEXT_ARGS(model));
	version = read_file(facts, folder, "device/driver/module/version");
	if (version.length)
		buffer_printf(&facts->list, ", version %.*s", TEXT_ARGS(version));
}

static void put_gpus(struct facts *facts)
{
	char pattern[PATH_MAX];
	size_t count = 0;
	glob_t cards;

	snprintf(pattern, sizeof(pattern), "%s/sys/class/drm/card[0-9]*", facts->root);
	if (glob(pattern, 0, NULL, &cards) != 0)
		return;
	for (size_t i = 0; i < cards.gl_pathc; i++) {
		if (strchr(strrchr(cards.gl_pathv[i], '/'), '-')) /* a connector */
			continue;
		if (count++)
			buffer_put(&facts->list, TEXT("; "));
		else
			begin_fact(facts, "gpu");
		put_card(facts, cards.gl_pathv[i]);
	}
	if (count)
		end_fact(facts);
	globfree(&cards);
}

/* As a shell would read it back. */
static void put_word(struct buffer *out, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%=";

	if (*word && !word[strspn(word, plain)]) {
		buffer_put(out, text_of(word));
		return;
	}
	buffer_put_char(out, '\'');
	for (; *word; word++)
		buffer_put(out, *word == '\'' ? TEXT("'\\''") : (struct text){ word, 1 });
	buffer_put_char(out, '\'');
}

static void put_command(struct buffer *out, const struct run_facts *run)
{
	const char *program = run->command[0], *slash = strrchr(program, '/');

	if (!run->keeps_arguments) {
		put_word(out, slash ? slash + 1 : program);
		return;
	}
	put_word(out, program);
	for (char *const *word = run->command + 1; *word; word++) {
		buffer_put_char(out, ' ');
		put_word(out, *word);
	}
}

static void put_run(struct facts *facts, const struct run_facts *run)
{
	char text[64];
	struct tm utc;

	if (run->command) {
		begin_fact(facts, "command");
		put_command(&facts->list, run);
		end_fact(facts);
	}
	if (run->started && gmtime_r(&run->started, &utc) &&
	    strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &utc))
		put_fact(facts, "time", text_of(text));
	if (run->marker_cost_ns)
		put_fact(facts, "marker_cost", text_of(duration_label(run->marker_cost_ns).text));
	put_fact(facts, "recorder", TEXT(PACKAGE_STRING));
}

void host_facts_put_parts_from(const char *root, const struct run_facts *run, struct buffer *out)
{
	struct facts facts = { .root = root };

	buffer_init(&facts.list, out->error);
	buffer_init(&facts.file, out->error);
	put_system(&facts);
	put_processor(&facts);
	put_memory(&facts);
	put_gpus(&facts);
	put_run(&facts, run);
	part_begin(out, PART_HOST_FACTS, buffer_text(&facts.list).length);
	buffer_put(out, buffer_text(&facts.list));
	buffer_finish(&facts.file);
	buffer_finish(&facts.list);

	if (run->death.signal) {
		part_begin(out, PART_COMMAND_DEATH, sizeof(run->death));
		buffer_put_bytes(out, &run->death, sizeof(run->death));
	}
	if (run->fates.length)
		buffer_put(out, run->fates);
	if (run->followed.pid) {
		part_begin(out, PART_COMMAND, sizeof(run->followed));
		buffer_put_bytes(out, &run->followed, sizeof(run->followed));
	}
}

void host_facts_put_parts(const struct run_facts *run, struct buffer *out)
{
	host_facts_put_parts_from("", run, out);
}
