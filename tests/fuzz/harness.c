#include "tests/fuzz/harness.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "exporters/report/summary.h"

static int file = -1;

int fuzz_new_file(void)
{
	if (file < 0)
		file = memfd_create("fuzz", 0);
	if (ftruncate(file, 0) != 0 || lseek(file, 0, SEEK_SET) != 0)
		abort();
	return file;
}

static void check_json(const struct buffer *out)
{
	json_error_t fault;
	json_t *document;

	/* Parsing takes far longer than writing. */
	if (out->error->failed || buffer_text(out).length > 8192)
		return;
	document = json_loadb(out->start, buffer_text(out).length,
			      JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &fault);
	/* A NUL in a key is good JSON, which jansson cannot hold. */
	if (!document && json_error_code(&fault) != json_error_null_byte_in_key) {
		fprintf(stderr, "the JSON is malformed: %s\n", fault.text);
		abort();
	}
	json_decref(document);
}

static void write_other(struct export_request *request, size_t choice)
{
	size_t tables = 0;

	while (csv_table_name(tables))
		tables++;
	request->sort = choice / (tables + 5) % 2;
	choice %= tables + 5;
	if (choice < tables) {
		request->table = csv_table_name(choice);
		csv_exporter.write(request);
	} else if (choice == tables) {
		folded_exporter.write(request);
	} else if (choice == tables + 1) {
		write_info(request, false);
	} else if (choice == tables + 2) {
		perfetto_exporter.write(request);
	} else {
		write_report(request, choice % 2);
	}
}

void fuzz_read(size_t choice)
{
	struct error error = { 0 };
	struct buffer out;
	struct export_request request = { .filter = KEEP_EVERYTHING, .out = &out, .most_rows = 25 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	request.trace = trace_open(path, (struct trace_options){ 0 }, &error);
	if (!request.trace)
		return;
	buffer_init(&out, &error);
	json_exporter.write(&request);
	check_json(&out);
	buffer_clear(&out);
	write_other(&request, choice);
	buffer_finish(&out);
	trace_close(request.trace);
}

void fuzz_file(struct text prefix, const uint8_t *data, size_t size)
{
	const int fd = fuzz_new_file();

	if (!write_all(fd, prefix.data, prefix.length) || !write_all(fd, data, size))
		abort();
	fuzz_read(size + (size ? data[size - 1] : 0));
}

void fuzz_seed(const void *data, size_t size)
{
	static int count;
	const char *folder = getenv("FUZZ_SEEDS");
	char path[4096];
	FILE *seed;

	if (!folder)
		return;
	snprintf(path, sizeof(path), "%s/made-%d", folder, count++);
	seed = fopen(path, "we");
	if (!seed || fwrite(data, 1, size, seed) != size || fclose(seed) != 0)
		abort();
}

struct dat_rewrite *fuzz_recording(void)
{
	static struct dat_rewrite *recording;
	static struct error error;
	const char *path = getenv("FUZZ_RECORDING");

	if (!recording && path)
		recording = dat_rewrite_open(path, &error);
	if (!recording) {
		fprintf(stderr, "FUZZ_RECORDING names no recording: %s\n", error.message);
		abort();
	}
	return recording;
}
