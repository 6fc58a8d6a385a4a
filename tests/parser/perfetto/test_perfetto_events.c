/* Track events, samples and Android's frame timeline. */
#include "tests/parser/perfetto/perfetto.h"

#define GAME                                   \
	"1{10:1 13:1 60{1:1 3{1:5 6:'game'}}}" \
	"1{10:1 59{11{11:2}} 60{1:2 5:1 4{1:5 2:6 5:'main'}}}"

TEST(slices_have_their_interned_names_sources_and_annotations)
{
	write_pftrace(
		GAME
		"1{10:1 8:100 13:2 12{2{1:1 2:'draw'} 3{1:1 2:'pass'} 4{1:1 2:'a.c' 4:12}}"
		"  11{9:1 10:1 34:1 4{1:1 6:'shadow'} 4{10:'n' 4:-3}}}"
		"1{10:1 8:300 11{9:2}}"
		"1{10:1 8:150 11{9:1 23:'inner'}} 1{10:1 8:200 11{9:2}}"
		"1{10:1 8:250 11{9:3 23:'hit' 4{10:'ok' 2:1}}}"
		"1{10:1 8:260 12{20{1:4 2:'logged'}} 11{9:3 23:'x' 21{2:4}}}"
		"1{10:1 8:400 13:1 12{2{1:1 2:'anew'}} 11{9:1 10:1 11:2}} 1{10:1 8:450 11{9:2 11:2}}");
	assert_pftrace("zones", "start_ns dur_ns self_ns depth name file line text thread process",
		       "100|200|150|0|draw|a.c|12|pass=shadow n=-3|main|game\n"
		       "150|50|50|1|inner||||main|game\n400|50|50|0|anew||||main|game\n");
	assert_pftrace("messages", "ts_ns tid text", "250|6|hit ok=true\n260|6|logged\n");
}

TEST(slices_on_other_tracks_may_cross_those_of_their_thread)
{
	write_pftrace(GAME "1{10:1 60{1:9 5:1 2:'loads'}}"
			   "1{10:1 8:100 11{9:1 23:'work'}} 1{10:1 8:150 11{9:1 11:9 23:'load'}}"
			   "1{10:1 8:200 11{9:2}} 1{10:1 8:300 11{9:2 11:9}}");
	assert_pftrace("zones", "start_ns dur_ns depth tid name",
		       "100|100|0|6|work\n150|150|0|6|load\n");
}

TEST(chromiums_older_events_are_read)
{
	write_pftrace("1{10:1 13:1 44{1:5 2:6 5:'main' 6:1000}}"
		      "1{10:1 11{1:1 23:'whole' 6{2:88 3:7}}}"
		      "1{10:1 11{1:1 23:'async' 6{2:98 6:77}}}"
		      "1{10:1 11{16:1020 6{2:101 6:77 19:8}}}"
		      "1{10:1 11{1:1 23:'heap' 4{10:'used' 3:9} 6{2:67}}}"
		      "1{10:1 12{5{1:1 2:'f'} 6{1:1 2:1} 7{1:1 2:1}} 54{1:1 2:10}}");
	assert_pftrace("zones", "start_ns dur_ns name",
		       "1001000|7000|whole\n1002000|18000|async\n");
	assert_pftrace("counters", "ts_ns pid name value", "1003000|5|heap used|9\n");
	assert_pftrace("samples", "ts_ns tid stack", "1013000|6|f\n");
}

TEST(counters_have_units_and_may_add_up)
{
	write_pftrace(GAME "1{10:1 60{1:3 5:1 2:'memory' 8{3:3 4:1024 5:1}}}"
			   "1{10:1 60{1:4 2:'heat' 8{6:'C'}}} 1{10:1 60{1:5 5:2 8{1:1}}}"
			   "1{10:1 8:100 11{9:4 11:3 30:2}} 1{10:1 8:200 11{9:4 11:3 30:-3}}"
			   "1{10:1 8:300 11{9:4 11:4 44:36.5}}"
			   "1{10:1 8:400 11{9:3 23:'a' 31:5 31:4 12:1000 12:40}}");
	assert_pftrace(
		"counters", "ts_ns pid name value unit",
		"100|5|memory|2048|bytes\n200|5|memory|-1024|bytes\n300||heat|36.5|C\n400||heat|40|C\n");
}

TEST(clocks_are_converted_even_by_a_snapshot_that_comes_later)
{
	write_pftrace(
		GAME
		"1{10:1 8:1500 58:3 11{9:3 23:'first'}} 1{10:1 8:2500 58:3 11{9:3 23:'second'}}"
		"1{10:1 6{1{1:6 2:11000} 1{1:3 2:1000}}} 1{10:1 6{1{1:6 2:52000} 1{1:3 2:2000}}}"
		"1{10:1 6{1{1:3 2:3000} 1{1:64 2:7 3:1 4:1000}} 59{58:64 11{11:2}}}"
		"1{10:1 8:2 11{9:3 23:'third'}} 1{10:1 8:3 11{9:3 23:'fourth'}}"
		"1{10:1 8:3 58:200 11{9:3 23:'nowhere'}}");
	assert_pftrace("messages", "ts_ns text",
		       "11500|first\n52500|second\n55000|third\n58000|fourth\n");
	assert_contains(run("tracemark info " PFTRACE).err, "1 events have no time");
}

TEST(events_after_lost_packets_wait_until_the_state_is_cleared)
{
	write_pftrace(GAME
		      "1{10:1 8:100 13:2 11{9:3 23:'before'}} 1{10:1 8:200 13:2 42:1 11{9:3 10:5}}"
		      "1{10:1 8:300 13:3 11{9:3 11:2 23:'after'}}");
	assert_pftrace("messages", "text", "before\nafter\n");
	assert_pftrace("gaps", "start_ns dur_ns reason", "100|200|dropped\n");
}

TEST(samples_have_stacks_weights_and_late_symbols)
{
	write_pftrace(
		"1{10:4 13:1 59{12{1{2:1000 4:1}}}"
		"  12{5{1:1 2:'main'} 5{1:2 2:'schedule'} 17{1:1 2:'usr'} 17{1:2 2:'game'} 17{1:3 2:'kernel'}"
		"     19{1:1 7:1 7:2} 19{1:2 7:3} 6{1:1 2:1 3:1} 6{1:2 3:1 4:16} 6{1:3 3:1 4:32}"
		"     6{1:4 2:2 3:2} 7{1:1 2:1 2:2 2:4} 7{1:2 2[1 3]}}}"
		"1{10:4 8:100 66{1:1 2:5 3:6 4:1 6:999}} 1{10:4 8:200 66{1:0 2:5 3:6 4:2 16:2}}"
		"1{10:4 8:300 66{1:0 17:12}}"
		"1{10:5 13:1 59{12{1{4:10}}}} 1{10:5 8:400 66{2:5 3:6 6:70}} 1{10:5 8:500 66{2:5 3:6 6:100}}"
		"1{61{1:'/usr/game' 3{1:16 2{1:'inlined' 2:'b.h' 3:2} 2{1:'outer' 2:'a.c' 3:9}}}}");
	assert_pftrace(
		"samples", "ts_ns cpu pid event weight stack lines module truncated",
		"100|1|5|cpu-clock|1000000|main;outer;inlined;schedule|;a.c:9;b.h:2;|/kernel|0\n"
		"200|0|5|cpu-clock|1000000|main;game+0x20|;|/usr/game|1\n"
		"400|0|5|cycles|70||||0\n500|0|5|cycles|30||||0\n");
	assert_pftrace("gaps", "start_ns lost reason", "300|12|samples-lost\n");
}

static const char *android_frame(int cookie, int start_ms, int length_ms, int field)
{
	return format(
		"1{10:7 8:%d000000 76{%d{1:%d 4:5 5:'Main#0'}}} 1{10:7 8:%d000000 76{5{1:%d}}}",
		start_ms, field, cookie, start_ms + length_ms, cookie);
}

TEST(androids_frame_timeline_gives_frames_with_its_deadline)
{
	static const int starts[] = { 100, 116, 132, 148, 900 }, lengths[] = { 5, 12, 30, 19, 6 };
	const char *packets = "1{10:1 2{1{1:5 3:'app'}}}";

	for (int i = 0; i < 5; i++)
		packets = format("%s %s %s", packets, android_frame(2 * i, starts[i], 14, 3),
				 android_frame(2 * i + 1, starts[i], lengths[i], 4));
	write_pftrace(packets);
	assert_pftrace(
		"frames", "start_ns dur_ns set process late budget_ns",
		"100000000|5000000|Main#0|app|0|14000000\n116000000|12000000|Main#0|app|0|14000000\n"
		"132000000|30000000|Main#0|app|1|14000000\n162000000|5000000|Main#0|app|0|14000000\n"
		"900000000|6000000|Main#0|app|0|14000000\n");
	ck_assert_uint_eq(export_table(PFTRACE " --frames timeline", "frames").rows, 5);
	ck_assert_uint_eq(export_table(PFTRACE " --frames marks", "frames").rows, 0);
}
