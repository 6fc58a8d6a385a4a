/* What programs say of themselves: marker text, and their calls of Present. */
#include "parser/decode/markers.h"
#include "parser/etl/fields.h"
#include "parser/timeline/presents.h"

#define PRESENT_IS_TEST 1
#define RESULT_IS_FAILURE 0x80000000

struct markers {
	struct marker_cache cache;
	/* By process. One that marks its own frames gets no second set from its presents. */
	struct map marks_frames;
	/* Likewise, one that presents through DXGI or D3D9, whose presents reach the kernel too. */
	struct map uses_runtime;
};

static void decode_text(struct markers *markers, struct etl_pass *pass,
			const struct etl_record *record, struct text text)
{
	struct thread *thread = etl_thread(pass, record);

	if (pass->catalog->surveying && marker_tag(text) == TRACEMARK_TAG_FRAME)
		map_put(&markers->marks_frames, process_index(thread), 0, markers,
			pass->catalog->error);
	marker_decode(
		&(struct marker){ pass->timeline, &markers->cache, record->time, thread, text });
}

static void decode_utf16(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);

	buffer_clear(&pass->scratch);
	put_utf16(&pass->scratch, &payload);
	decode_text(state, pass, record, buffer_text(&pass->scratch));
}

static void decode_utf8(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);

	decode_text(state, pass, record, etl_take_text(&payload));
}

/* The edges of our own zones, which are most markers, teach the survey nothing. */
static bool skim_ours(const struct catalog *catalog, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	struct text text = cursor_text(&payload, payload.left), name;

	(void)catalog;
	return !text_take_until(&text, '\t', &name) ||
	       text_starts_with(text, TEXT(TRACEMARK_KEY_BEGIN));
}

static struct zone_key present_key(const struct etl_record *record, const struct thread *thread)
{
	return (struct zone_key){ KEYS_OF_ACTIVITY, thread->index,
				  (uintptr_t)record->type->provider };
}

static void begin_present(struct markers *markers, struct etl_pass *pass,
			  const struct etl_record *record, struct text name, bool is_frame)
{
	const struct zone_mark mark = { .time = record->time,
					.thread = etl_thread(pass, record),
					.name = catalog_name(pass->catalog, name) };
	struct cursor payload = etl_payload(record);

	if (pass->catalog->surveying) {
		if (is_frame)
			map_put(&markers->uses_runtime, process_index(mark.thread), 0, markers,
				pass->catalog->error);
		return;
	}
	if (is_frame && !map_get(&markers->marks_frames, process_index(mark.thread), 0))
		present_begins(pass->timeline,
			       &(struct frame_mark){ .time = mark.time,
						     .thread = mark.thread,
						     .set = mark.name,
						     .edge = FRAME_PRESENT },
			       etl_pointer(&payload, record));
	zone_begin(pass->timeline, &mark, present_key(record, mark.thread), REPEAT_REPLACES, false);
}

static void decode_dxgi_start(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	const struct cursor payload = etl_payload(record);
	const bool is_test = cursor_peek(&payload, record->pointer_size, 4) & PRESENT_IS_TEST;

	begin_present(state, pass, record,
		      is_test ? TEXT("DXGI Present (test)") : TEXT("DXGI Present"), !is_test);
}

static void decode_d3d9_start(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	begin_present(state, pass, record, TEXT("D3D9 Present"), true);
}

static void decode_stop(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	const struct zone_mark mark = { .time = record->time, .thread = etl_thread(pass, record) };
	struct cursor payload = etl_payload(record);

	(void)state;
	present_returns(pass->timeline, mark.thread, cursor_u32(&payload) & RESULT_IS_FAILURE);
	zone_end(pass->timeline, &mark, present_key(record, mark.thread));
}

/* It comes as the kernel's part of any present ends. For Vulkan and GL, it is all that there is. */
static void decode_kernel_present(void *state, struct etl_pass *pass,
				  const struct etl_record *record)
{
	const struct markers *markers = state;
	const struct thread *thread = etl_thread(pass, record);
	struct cursor payload = etl_payload(record);
	uint64_t context, window;
	uint32_t status;

	context = cursor_u32(&payload);
	window = etl_pointer(&payload, record);
	cursor_skip(&payload, record->version >= 1 ? 12 : 8);
	status = cursor_u32(&payload);
	if (payload.overrun || !thread->tid || status & RESULT_IS_FAILURE ||
	    map_get(&markers->marks_frames, process_index(thread), 0) ||
	    map_get(&markers->uses_runtime, process_index(thread), 0))
		return;
	present_begins(
		pass->timeline,
		&(struct frame_mark){ .time = record->time,
				      .thread = thread,
				      .set = catalog_name(pass->catalog, TEXT("DxgKrnl Present")),
				      .edge = FRAME_PRESENT,
				      .is_from_kernel = true },
		window ? window : context);
	present_returns(pass->timeline, thread, false);
}

static void begin_pass(void *state, struct etl_pass *pass)
{
	struct markers *markers = state;

	(void)pass;
	memset(&markers->cache, 0, sizeof(markers->cache));
}

static void finish(void *state)
{
	struct markers *markers = state;

	marker_cache_finish(&markers->cache);
	map_finish(&markers->marks_frames);
	map_finish(&markers->uses_runtime);
}

#define DXGI_START "swap_chain:p flags:4 sync_interval:4"

static const struct etl_decoder decoders[] = {
	{ NULL, ETL_ANY_STRING, FOR_SURVEY | FOR_MARKERS, "print", "buf:w", decode_utf16, NULL },
	{ "SteamVR", 0, FOR_SURVEY | FOR_MARKERS, "print", "buf:s", decode_utf8, NULL },
	{ "tracemark", 0, FOR_SURVEY | FOR_MARKERS, "print", "buf:s", decode_utf8, skim_ours },
	{ "DXGI", 42, FOR_SURVEY | FOR_MARKERS, "PresentStart", DXGI_START, decode_dxgi_start,
	  NULL },
	{ "DXGI", 43, FOR_MARKERS, "PresentStop", "result:4", decode_stop, NULL },
	{ "DXGI", 55, FOR_SURVEY | FOR_MARKERS, "PresentMultiplaneStart", DXGI_START,
	  decode_dxgi_start, NULL },
	{ "DXGI", 56, FOR_MARKERS, "PresentMultiplaneStop", "result:4", decode_stop, NULL },
	{ "D3D9", 1, FOR_SURVEY | FOR_MARKERS, "PresentStart", "swap_chain:p flags:4",
	  decode_d3d9_start, NULL },
	{ "D3D9", 2, FOR_MARKERS, "PresentStop", "result:4", decode_stop, NULL },
	{ "DxgKrnl", 184, FOR_MARKERS, "Present",
	  "context:4 window:p source:4 interval:4@1 flags:4 status:4", decode_kernel_present,
	  NULL },
	{ 0 },
};

const struct etl_subject etl_markers = { .decoders = decoders,
					 .state_size = sizeof(struct markers),
					 .begin_pass = begin_pass,
					 .finish = finish };
