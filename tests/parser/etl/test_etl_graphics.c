/* DxgKrnl, DXGI and D3D9. Every test of the kernel's events runs at both pointer sizes. */
#include "parser/trace.h"
#include "tests/parser/etl/etl.h"

#define DXGI "ca11c036-0102-4a2d-a6ad-f03cfed5d3c9"
#define D3D9 "783aca0a-790e-4d7f-8451-aa850511c6b9"
#define JOBS "start_ns dur_ns device queue context seqno pid tid submit_ns run_ns timing status"

/* As the scheduler or an interrupt logs it. */
#define dxgkrnl(gen, time, id, ...) \
	(etlgen_at(gen, time, 1, 4, 8), etlgen_event(gen, ETLGEN_DXGKRNL, id, __VA_ARGS__))

static void submit(struct etlgen *gen, uint64_t time, int context, int type, int sequence)
{
	etlgen_at(gen, time, 0, 100, 101);
	etlgen_event(gen, ETLGEN_DXGKRNL, 178, "p=%d|4=%d|4=%d|z=20|p=1|p=2|8=%d", context, type,
		     sequence, 1000 + sequence);
}

static void retire(struct etlgen *gen, uint64_t time, int context, int type, int sequence)
{
	dxgkrnl(gen, time, 180, "p=%d|4=%d|4=%d|z=8|p=2", context, type, sequence);
}

static void hand_over(struct etlgen *gen, uint64_t time, int context, int id, int sequence)
{
	dxgkrnl(gen, time, 175, "p=%d|p=0|4=0|8=%d|4=%d|p=1|4=0", context, id, sequence);
}

static void interrupt(struct etlgen *gen, uint64_t time, int context, int id, int type)
{
	dxgkrnl(gen, time, 177, "p=%d|4=0|8=%d|4=0|4=%d|z=24", context, id, type);
}

static void add_context(struct etlgen *gen, uint64_t time, uint16_t id, int context, int node)
{
	dxgkrnl(gen, time, id, "p=0xd0|4=%d|z=28|p=%d|p=0|p=0", node, context);
}

static void add_device(struct etlgen *gen, uint64_t time)
{
	dxgkrnl(gen, time, 29, "p=100|p=0xa0|4=0|p=0xd0");
	dxgkrnl(gen, time, 250, "p=0xa0|4=0|4=1|w=");
	dxgkrnl(gen, time, 250, "p=0xa0|4=3|4=6|w=Copy 1");
}

TEST_LOOP(packets_become_jobs_on_their_nodes, 2)
{
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);

	hand_over(gen, 4, 1, 49, 6); /* submitted before the trace */
	interrupt(gen, 5, 1, 48, 1); /* begun before it */
	interrupt(gen, 8, 1, 49, 1);
	submit(gen, 10, 1, 0, 7);
	submit(gen, 11, 2, 0, 7);
	submit(gen, 12, 1, 7, 8); /* software, and no job */
	hand_over(gen, 20, 1, 50, 7);
	hand_over(gen, 21, 2, 51, 7);
	dxgkrnl(gen, 25, 175, "p=1|p=0|4=3|8=52|4=0|p=0|4=0");
	interrupt(gen, 30, 1, 50, 2);
	interrupt(gen, 40, 2, 51, 1);
	hand_over(gen, 45, 1, 53, 7);
	interrupt(gen, 60, 1, 53, 1);
	retire(gen, 61, 1, 0, 7);
	/* The handle comes again, on another node; and a rundown names the rest only at the end. */
	add_context(gen, 62, 31, 1, 0);
	add_context(gen, 63, 30, 1, 3);
	submit(gen, 70, 1, 8, 1);
	hand_over(gen, 71, 1, 1, 1);
	interrupt(gen, 75, 1, 1, 1);
	submit(gen, 80, 9, 0, 1);
	dxgkrnl(gen, 90, 23, "p=0xa0|p=2|4=0|z=20");
	add_device(gen, 90);
	etlgen_finish(gen);
	ck_assert_str_eq(columns_of(export_table("a.etl", "gpu"), JOBS),
			 "5|3|gpu0|node 0 (3D)|1|6||||4|inferred|done\n"
			 "20|10|gpu0|node 0 (3D)|1|7|100|101|10|20|inferred|preempted\n"
			 "30|10|gpu0|node 0 (3D)|2|7|100|101|11|21|inferred|done\n"
			 "45|15|gpu0|node 0 (3D)|1|7|100|101|10|45|inferred|done\n"
			 "71|4|gpu0|node 3 (Copy 1)|1|1|100|101|70|71|inferred|done\n"
			 "|||context 0x9|9|1|100|101|80||estimated|incomplete\n");
}

TEST(either_selection_event_places_a_context_without_a_rundown)
{
	struct etlgen *gen = create_etl(0);

	dxgkrnl(gen, 1, 23, "p=0xa0|p=1|4=2|z=20");
	dxgkrnl(gen, 2, 436, "p=0xa0|p=2|4=5|4=0|4=1|z=16");
	for (int context = 1; context <= 2; context++) {
		hand_over(gen, 10 * (uint64_t)context, context, 1, 1);
		interrupt(gen, 10 * (uint64_t)context + 5, context, 1, 1);
	}
	etlgen_finish(gen);
	assert_rows("gpu", "start_ns device queue", "10|gpu0|node 2\n20|gpu0|node 5\n");
}

TEST_LOOP(hardware_queues_give_jobs_without_dma_packets, 2)
{
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);

	add_device(gen, 1);
	add_context(gen, 1, 32, 1, 0);
	dxgkrnl(gen, 1, 424, "p=1|p=0x77|p=5");
	submit(gen, 10, 5, 0, 1);
	submit(gen, 12, 5, 0, 3);
	retire(gen, 15, 5, 4, 2); /* a wait that ends early says nothing */
	retire(gen, 20, 5, 0, 1);
	retire(gen, 30, 5, 0, 3);
	submit(gen, 32, 5, 0, 5);
	retire(gen, 40, 5, 4, 4); /* this one held up the queue */
	retire(gen, 50, 5, 0, 5);
	submit(gen, 60, 5, 0, 6);
	submit(gen, 61, 5, 0, 7);
	submit(gen, 62, 5, 0, 8);
	dxgkrnl(gen, 63, 450, "p=5|8=1006|p=1|4=0");
	dxgkrnl(gen, 64, 450, "p=5|8=1007|p=1|4=0xc0000001");
	dxgkrnl(gen, 65, 450, "p=5|8=1008|p=1|4=0");
	dxgkrnl(gen, 70, 451, "p=5|8=1006");
	retire(gen, 72, 5, 0, 6);
	dxgkrnl(gen, 80, 451, "p=5|8=1008");
	etlgen_finish(gen);
	ck_assert_str_eq(columns_of(export_table("a.etl", "gpu"),
				    "start_ns dur_ns queue seqno run_ns timing status"),
			 "10|10|node 0 (3D) queue 1|1||estimated|done\n"
			 "20|10|node 0 (3D) queue 1|3||estimated|done\n"
			 "40|10|node 0 (3D) queue 1|5||estimated|done\n"
			 "||node 0 (3D) queue 1|7||estimated|incomplete\n"
			 "63|7|node 0 (3D) queue 1|6|63|estimated|done\n"
			 "70|10|node 0 (3D) queue 1|8|65|estimated|done\n");
}

TEST(a_context_that_is_a_kernel_address_stays_exact_in_json)
{
	struct etlgen *gen = create_etl(0);

	dxgkrnl(gen, 10, 175, "p=0xffffd687d8119821|p=0|4=0|8=1|4=1");
	dxgkrnl(gen, 20, 177, "p=0xffffd687d8119821|4=0|8=1|4=1|4=1");
	etlgen_finish(gen);
	assert_contains(output_of("tracemark export a.etl"),
			format("\"context\":\"%" PRIu64 "\"", 0xffffd687d8119821));
}

/* Flips and frame marks as lines of text. */
static const char *seen = "";

static void note_flip(struct sink *sink, const struct flip *flip)
{
	(void)sink;
	seen = format("%sflip %" PRId64 "-%" PRId64 " %s by %d\n", seen, flip->request, flip->time,
		      flip->display->name->data, flip->requester->tid);
}

static void note_frame(struct sink *sink, const struct frame_mark *mark)
{
	(void)sink;
	seen = format("%sframe %" PRId64 " by %d\n", seen, mark->time, mark->thread->tid);
}

static const char *flips_and_frames(void)
{
	struct sink sink = { .flip = note_flip, .frame_mark = note_frame };
	struct error error = { 0 };
	struct trace *trace = trace_open("a.etl", (struct trace_options){ 0 }, &error);

	ck_assert_msg(trace && trace_read(trace, &sink, &KEEP_EVERYTHING), "%s", error.message);
	trace_close(trace);
	return seen;
}

static void vsync(struct etlgen *gen, uint64_t time, int source, int frame, uint64_t sequence)
{
	dxgkrnl(gen, time, 17, "p=0xa0|4=772|8=1|4=%d|4=%d|8=%" PRIu64 "|p=0|4=0|8=%" PRIu64,
		source, frame, ETLGEN_ORIGIN + time - 2, sequence << 32);
}

TEST_LOOP(vsyncs_count_once_and_complete_flips, 2)
{
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);

	submit(gen, 10, 1, 3, 7);
	dxgkrnl(gen, 99, 181, "p=0xa0|4=772|8=1");
	vsync(gen, 100, 0, 50, 7);
	dxgkrnl(gen, 101, 273, "p=0xa0|4=1|8=1|4=0|4=50|4=1|8=0x700000001");
	submit(gen, 110, 1, 3, 8);
	vsync(gen, 150, 1, 9, 0);
	dxgkrnl(gen, 151, 273, "p=0xa0|4=0|4=1|4=9|4=1|8=0x800000001");
	submit(gen, 160, 1, 3, 9);
	dxgkrnl(gen, 170, 116, "p=0xa0|4=0|4=9|p=1|z=20|4=2");
	vsync(gen, 200, 0, 51, 9);
	etlgen_finish(gen);
	assert_rows("vblanks", "ts_ns display seq",
		    "98|gpu0 display 0|50\n148|gpu0 display 1|9\n198|gpu0 display 0|51\n");
	ck_assert_str_eq(flips_and_frames(), "flip 10-98 gpu0 display 0 by 101\n"
					     "flip 110-151 gpu0 display 1 by 101\n"
					     "flip 160-170 gpu0 display 0 by 101\n");
}

static void flip_plane(struct etlgen *gen, uint64_t time, uint64_t sequence, int status)
{
	submit(gen, time - 5, 1, 3, (int)sequence);
	etlgen_at(gen, time, 1, 4, 8);
	etlgen_write(gen, (struct etlgen_record){
				  .header = HEADER_EVENT,
				  .guid = ETLGEN_DXGKRNL,
				  .id = 259,
				  .version = 2,
				  .payload = etlgen_pack(
					  gen, "p=0xa0|4=1|4=0|8=%" PRIu64 "|p=1|z=72|4=%d|4=1|4=0",
					  sequence << 32, status),
			  });
}

TEST_LOOP(a_plane_flips_at_once_unless_it_awaits_a_sync, 2)
{
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);

	flip_plane(gen, 10, 1, 11);
	flip_plane(gen, 20, 2, 5);
	vsync(gen, 32, 1, 1, 2);
	flip_plane(gen, 40, 3, 15);
	dxgkrnl(gen, 50, 382, "p=0xa0|4=0|4=1|4=1|4=1|8=0x300000000");
	etlgen_finish(gen);
	ck_assert_str_eq(flips_and_frames(), "flip 5-10 gpu0 display 1 by 101\n"
					     "flip 15-30 gpu0 display 1 by 101\n"
					     "flip 35-50 gpu0 display 1 by 101\n");
}

static void present(struct etlgen *gen, uint64_t time, int pid, const char *provider, uint16_t id,
		    int flags)
{
	etlgen_at(gen, time, 0, pid, pid + 1);
	etlgen_event(gen, provider, id, "p=0x5c|4=%d|4=1", flags);
	etlgen_at(gen, time + 5, 0, pid, pid + 1);
	etlgen_event(gen, provider, (uint16_t)(id + 1), "4=0");
}

TEST(presents_are_zones_and_frames_unless_the_program_marks_its_own)
{
	struct etlgen *gen = create_etl(0);

	present(gen, 10, 100, DXGI, 42, 0);
	present(gen, 20, 100, DXGI, 55, 0);
	present(gen, 30, 300, DXGI, 42, 0);
	etlgen_marker(gen, "frame\t[tm f]");
	etlgen_pointer_size(gen, 4);
	present(gen, 40, 100, DXGI, 42, 1);
	present(gen, 50, 200, D3D9, 1, 1);
	etlgen_finish(gen);
	assert_rows("zones", "start_ns dur_ns tid name",
		    "10|5|101|DXGI Present\n20|5|101|DXGI Present\n30|5|301|DXGI Present\n"
		    "40|5|101|DXGI Present (test)\n50|5|201|D3D9 Present\n");
	ck_assert_str_eq(flips_and_frames(),
			 "frame 10 by 101\nframe 20 by 101\nframe 35 by 301\nframe 50 by 201\n");
}

TEST(each_swap_chain_has_its_frames_and_a_failed_present_is_none)
{
	static const uint32_t calls[][2] = {
		{ 1, 0 }, { 2, 0 }, { 1, 0x887a000a }, { 2, 0 }, { 1, 0 }
	};
	struct etlgen *gen = create_etl(0);

	for (uint64_t i = 0; i < ARRAY_SIZE(calls); i++) {
		etlgen_at(gen, 10 + 10 * i, 0, 100, 101);
		etlgen_event(gen, DXGI, 42, "p=%u|4=0|4=1", calls[i][0]);
		etlgen_event(gen, DXGI, 43, "4=%u", calls[i][1]);
	}
	etlgen_finish(gen);
	assert_rows("frames", "start_ns dur_ns surface", "10|40|1\n20|20|2\n");
}

TEST_LOOP(presents_that_bypass_dxgi_are_frames_of_their_window, 2)
{
	static const uint32_t calls[][3] = { { 100, 7, 0 }, { 100, 8, 0 }, { 100, 7, 0xc01e0006 },
					     { 100, 8, 0 }, { 100, 7, 0 }, { 200, 9, 0 },
					     { 200, 9, 0 } };
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);

	for (uint64_t i = 0; i < ARRAY_SIZE(calls); i++) {
		etlgen_at(gen, 10 + 10 * i, 0, (int)calls[i][0], (int)calls[i][0] + 1);
		etlgen_event(gen, ETLGEN_DXGKRNL, 184, "4=1|p=%u|4=0|4=0|4=%u|p=0|p=0", calls[i][1],
			     calls[i][2]);
	}
	/* The kernel reports this process's presents a second time. */
	present(gen, 80, 200, DXGI, 42, 0);
	present(gen, 90, 200, DXGI, 42, 0);
	etlgen_finish(gen);
	assert_rows("frames", "start_ns dur_ns set surface",
		    "10|40|DxgKrnl Present|1\n20|20|DxgKrnl Present|2\n80|10|DXGI Present|1\n");
}

TEST(a_well_known_zone_comes_before_the_kernels_presents)
{
	struct etlgen *gen = create_etl(0);

	for (uint64_t time = 10; time <= 20; time += 10) {
		etlgen_at(gen, time, 0, 100, 101);
		etlgen_event(gen, ETLGEN_DXGKRNL, 184, "4=1|p=7|4=0|4=0|4=0|p=0|p=0");
		etlgen_marker(gen, "frame\t(lduration=-1) [tm d a.c:1]");
	}
	etlgen_finish(gen);
	assert_rows("frames", "set", "frame\n");
}
