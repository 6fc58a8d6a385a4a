#include "viewer/html/html.h"

#include <inttypes.h>
#include <zlib.h>

#include "common/units.h"
#include "viewer/html/detail.h"
#include "viewer/html/template.h"

#define MAX_PAGE_SIZE 4900000
/* Deflating can hide a lot of JSON in a small page, which a browser would still have to parse. */
#define MAX_JSON_SIZE 40000000
#define ZONE_KINDS (KIND_OF_LANE(LANE_ZONES) | KIND_OF_LANE(LANE_OVERLAPS))
#define MOST_ROWS 1000

/* What the page may hold. These shrink until it fits. */
struct limits {
	uint64_t entries;
	size_t rows, calls, text;
};

struct page {
	const struct export_request *request;
	struct index index;
	struct limits limits;
	struct answer answer;
	struct buffer left_out; /* sentences, as elements of an array */
};

#define OMIT(page, format, ...) buffer_printf(&(page)->left_out, "\"" format "\",", __VA_ARGS__)

static void omit_filtered(struct page *page)
{
	const struct filter *filter = &page->request->filter;

	if (filter->from != INT64_MIN || filter->to != INT64_MAX)
		OMIT(page, "%s", "What lies outside the part that --from and --to chose.");
	if (filter->pid != NO_ID)
		OMIT(page, "Processes other than %d.", filter->pid);
	if (filter->zone_pattern)
		OMIT(page, "%s",
		     "Zones that --zone did not choose. The flame graph has the samples of all zones.");
}

static void omit_detail(struct page *page, const struct detail *detail, uint64_t verdicts)
{
	uint64_t late = 0;

	for (size_t i = 0; i < page->index.sets.count; i++) {
		late += page->index.sets.items[i].late;
		if (page->index.sets.items[i].count > detail->most_frames)
			OMIT(page, "Single frames of set %zu, where the timeline has no detail.",
			     i + 1);
	}
	if (detail->is_whole)
		return;
	OMIT(page,
	     "Single items that lie closer together than %s, except where a line under the ruler "
	     "marks detail: around %zu of the %" PRIu64 " late frames, and at some usual times. "
	     "Searches and lists find only the items that are kept.",
	     duration_label(detail->overview_step).text, detail->late_frames, late);
	OMIT(page, "%s",
	     "The statistics and flame graph of a range without detail. Those of the whole trace "
	     "come from all of its data.");
	if (detail->crowded)
		OMIT(page,
		     "The shortest items in %zu stretches that were too crowded to keep whole.",
		     detail->crowded);
	if (detail->shown < detail->order.tracks.count)
		OMIT(page, "The last %zu tracks, of %zu.",
		     detail->order.tracks.count - detail->shown, detail->order.tracks.count);
	if (verdicts)
		OMIT(page, "The verdicts of %" PRIu64 " late frames; tracemark frames lists all.",
		     verdicts);
}

static void put_timeline(struct page *page)
{
	struct answer *answer = &page->answer;
	struct detail detail = detail_choose(&page->index, page->limits.entries, answer->error);

	omit_detail(page, &detail, put_detail(answer, &detail));
	put_open(answer->out, "overview", '{');
	put_overview(answer, &detail.order, detail.shown);
	put_close(answer->out, '}');
	detail_finish(&detail);
}

static void put_statistics(struct page *page)
{
	struct answer *answer = &page->answer;
	struct question question = question_of_all();
	uint32_t names[MOST_ROWS];
	size_t count = 0, omitted;

	put_open(answer->out, "totals", '{');
	omitted = put_totals(answer, &question, page->limits.rows, names, &count);
	put_close(answer->out, '}');
	if (omitted)
		OMIT(page, "%zu rows of the whole trace's statistics, and those zones' histograms.",
		     omitted);
	question.kinds = ZONE_KINDS;
	put_histograms(answer, &question, names, count);
}

/* That of the zones first, then one for each event. */
static void put_flames(struct page *page)
{
	const size_t count = page->index.sample_events.count + 1;
	struct question question = question_of_all();
	size_t cut = 0;

	put_open(page->answer.out, "flames", '[');
	for (size_t i = 0; i < count; i++) {
		question.event = i ? (uint32_t)i - 1 : ANY_NUMBER;
		put_open(page->answer.out, NULL, '{');
		cut += !put_flame(&page->answer, &question, page->limits.calls / count + 1);
		put_close(page->answer.out, '}');
	}
	put_close(page->answer.out, ']');
	if (cut)
		OMIT(page,
		     "In %zu of the whole trace's flame graphs, the boxes and functions after the "
		     "widest %zu. The functions' totals include them.",
		     cut, page->limits.calls / count + 1);
}

static void put_json(struct page *page, struct buffer *json)
{
	buffer_clear(json);
	buffer_clear(&page->left_out);
	page->answer = answer_open(&page->index, json, page->limits.text);
	omit_filtered(page);
	put_statistics(page);
	put_timeline(page);
	put_flames(page);
	answer_report(&page->answer, NULL);
	put_number_member(json, "longest_text", (int64_t)page->limits.text);
	put_open(json, "left_out", '[');
	buffer_put(json, buffer_text(&page->left_out));
	put_close(json, ']');
	answer_close(&page->answer);
}

static void put_base64(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

	for (size_t at = 0; at < size; at += 3) {
		const size_t taken = MIN(size - at, 3);
		uint32_t group = 0;

		for (size_t i = 0; i < taken; i++)
			group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			buffer_put_char(out, digits[i <= taken ? group >> (18 - 6 * i) & 63 : 64]);
	}
}

/* Returns by what factor the data is too large, which is at most 1 if it fits. */
static double pack(struct text json, struct buffer *data)
{
	uLongf size = compressBound(json.length);
	uint8_t *deflated;

	buffer_clear(data);
	if (json.length > MAX_JSON_SIZE)
		return (double)json.length / MAX_JSON_SIZE;
	deflated = allocate(size, 1, data->error);
	if (deflated &&
	    compress2(deflated, &size, (const Bytef *)json.data, json.length, 4) == Z_OK)
		put_base64(data, deflated, size);
	else
		error_no_memory(data->error);
	free(deflated);
	return (double)buffer_text(data).length / (double)(MAX_PAGE_SIZE - template_size());
}

/* The timeline gives way first. Returns false if nothing is left to give. */
static bool shrink(struct page *page, double excess)
{
	struct export_request again = *page->request;
	struct limits *limits = &page->limits;
	uint64_t items = 0;

	for (size_t i = 0; i < page->index.lanes.count; i++)
		items += page->index.lanes.items[i]->count;
	limits->entries = (uint64_t)((double)MIN(limits->entries, items) / excess * 0.85);
	if (limits->entries > 100000)
		return true;
	if (limits->rows == 1)
		return error_set(page->index.error, "the page would be larger than 5 MB");
	limits->entries += 1000;
	limits->rows = MAX(limits->rows / 3, 1);
	limits->calls /= 3;
	limits->text = MAX(limits->text / 2, 40);
	again.found = NULL;
	return index_add_report(&page->index, &again, limits->rows);
}

static void put_page(struct page *page, struct buffer *out)
{
	struct buffer json, data;
	double excess;

	buffer_init(&json, out->error);
	buffer_init(&data, out->error);
	do {
		put_json(page, &json);
		excess = pack(buffer_text(&json), &data);
	} while (!out->error->failed && excess > 1 && shrink(page, excess));
	if (!out->error->failed)
		template_put(out, buffer_text(&data));
	buffer_finish(&json);
	buffer_finish(&data);
}

/*
 * Frames can be judged only once, so the report has its own. They are found in the index's pass,
 * and both get their evidence in the report's.
 */
static void read_trace(struct page *page, struct frames *frames, struct frames *reported)
{
	const struct export_request *request = page->request;
	struct export_request for_report = *request;
	struct sink *sink;

	if (!index_read(&page->index, request->trace, &request->filter, frames, &request->frames,
			reported))
		return;
	if ((sink = frames_evidence(frames)))
		trace_subscribe(request->trace, sink, &KEEP_EVERYTHING);
	for_report.found = reported;
	if (index_add_report(&page->index, &for_report, page->limits.rows))
		index_add_verdicts(&page->index, frames);
}

void write_html(const struct export_request *request)
{
	struct error *error = request->out->error;
	struct page page = { request, .limits = { 450000, MOST_ROWS, 40000, 600 } };
	struct frames own = { 0 }, reported = { 0 };

	index_init(&page.index, trace_facts(request->trace), &request->filter, request->path,
		   error);
	buffer_init(&page.left_out, error);
	read_trace(&page, request->kept ? request->kept : &own, &reported);
	frames_finish(&own);
	frames_finish(&reported);
	if (!error->failed)
		put_page(&page, request->out);
	buffer_finish(&page.left_out);
	index_finish(&page.index);
}
