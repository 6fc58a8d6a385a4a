/* Each marker dialect, as its writers write it. */
#include "tests/support/scene.h"

TEST(our_own_markers)
{
	write_markers(
		"10 1 frame\t(begin_ctx=4000000001) [tm z src/a b.c:12]\n"
		"20 1 B|1|a\\tb\\n(lduration\\=5)\\\\\t(begin_ctx=4000000002) [tm z C:/x.c:7]\n"
		"30 1 (end_ctx=4000000002)\n"
		"35 1 load\t(begin_ctx=9) [tm x a.c:1]\n"
		"36 3 (end_ctx=9)\n"
		"40 1 late\t(lduration=-3) [tm d a.c:2]\n"
		"45 2 (end_ctx=9)\n"
		"50 1 (end_ctx=4000000000)\n"
		"60 1 E\t[tm m]\n"
		"61 1 from the future\t[tm ?]\n"
		"70 1 a: b: -2.5\t[tm c]\n"
		"71 1 big: 18446744073709551615\t[tm c]\n"
		"72 1 bad: nan\t[tm c]\n"
		"80 1 frame\t[tm f]\n");
	assert_rows("zones", "name start_ns dur_ns file line complete",
		    "frame|10|40|src/a b.c|12|1\n"
		    "B|1|a\tb\n(lduration=5)\\|20|10|C:/x.c|7|1\n"
		    "load|35|10|a.c|1|1\n"
		    "late|37|3|a.c|2|1\n");
	assert_rows("messages", "text", "E\nfrom the future\nbad: nan\n");
	assert_rows("counters", "pid name value", "1|a: b|-2.5\n1|big|18446744073709551615\n");
	/* Text has no process ids, so there the other process's end closes "load". */
	assert_same_as_text("zones", "name start_ns file line");
}

TEST(gpuvis_lengths_and_offsets)
{
	write_markers("10000 1 Draw (lduration=-5000)\n"
		      "20000 1 f calls:3 (lduration=10 tid=2 offset=-20)\n"
		      "30000 1 Sleep (DURATION=0.001 ms) done\n"
		      "40000 1 comma (duration=-0,002000)\n"
		      "50000 1 presentid=3 tid=2 lduration=7\n"
		      "60000 1 moved ltime=100 dtime=5 lduration=1\n"
		      "70000 1 both begin_ctx=1 lduration=2\n"
		      "80000 1 note (dtime=-10)\n"
		      "90000 1 xlduration=5 lduration=abc\n");
	assert_rows(
		"zones", "name tid start_ns dur_ns",
		"moved|1|105|1\nDraw|1|5000|5000\nf calls:3|2|19980|10\nSleep done|1|30000|1000\n"
		"comma|1|38000|2000\npresentid=3|2|50000|7\nboth begin_ctx=1|1|70000|2\n");
	assert_rows("messages", "ts_ns text", "79990|note\n90000|xlduration=5 lduration=abc\n");
	assert_viewable(export_json(TRACE));
}

TEST(mesa_reuses_ids_on_every_thread)
{
	write_markers("5 1  (end_ctx=1)\n"
		      "10 1 mesa:flush (begin_ctx=1)\n"
		      "11 2 mesa:other (begin_ctx=1)\n"
		      "12 1 mesa:inner (begin_ctx=2)\n"
		      "14 1  (end_ctx=2)\n"
		      "20 1  (end_ctx=1)\n"
		      "25 2  (end_ctx=1)\n"
		      "30 1 mesa:flush (begin_ctx=1)\n"
		      "31 1  (end_ctx=1)\n");
	assert_rows(
		"zones", "name tid dur_ns self_ns depth",
		"mesa:flush|1|10|8|0\nmesa:other|2|14|14|0\nmesa:inner|1|2|2|1\nmesa:flush|1|1|1|0\n");
	assert_rows("messages", "text", "");
}

TEST(gamescope_leaks_begins_and_has_ends_alone)
{
	write_markers("10 1 paint_all (begin_ctx=1)\n"
		      "20 1 paint_all (begin_ctx=2)\n"
		      "22 2 wait fence (end_ctx=2)\n"
		      "25 1 paint_all (end_ctx=2)\n"
		      "30 1 got vblank\n");
	assert_rows("zones", "start_ns dur_ns depth complete", "10|20|0|0\n20|5|0|1\n");
	assert_rows("messages", "text", "wait fence (end_ctx=2)\ngot vblank\n");
}

TEST(kwin_s_ids_collide)
{
	write_markers("10 1 Paint (DP-1) begin_ctx=7\n"
		      "12 1 Upload begin_ctx=7\n"
		      "14 1 Upload end_ctx=7\n"
		      "20 1 Paint (DP-1) end_ctx=7\n"
		      "30 1 first begin_ctx=8\n"
		      "32 1 repeat begin_ctx=8\n"
		      "34 1 end_ctx=8\n"
		      "40 1 global (begin_gctx=8)\n"
		      "45 3 (end_gctx=8)\n");
	assert_rows("zones", "name dur_ns", "Paint (DP-1)|10\nUpload|2\nfirst|4\nglobal|5\n");
	assert_rows("messages", "text", "repeat\n");
}

TEST(steamvr_pairs)
{
	write_markers("5 1 [Compositor] After flush\n"
		      "10 1 [Compositor Client] Submit Left\n"
		      "12 1 [Compositor Client] Submit Right\n"
		      "13 2 [Compositor Client] Submit End\n"
		      "15 1 [Compositor Client] Submit End\n"
		      "20 1 [NvEnc]MapResource(begin)\n"
		      "29 1 [NvEnc]MapResource(end)\n");
	assert_rows("zones", "name dur_ns",
		    "[Compositor Client] Submit Right|3\n[NvEnc]MapResource(begin)|9\n");
	assert_rows("messages", "ts_ns", "5\n10\n13\n");
	ck_assert_str_eq(rows_of(TRACE " --zone '[NvEnc]MapResource(begin)'", "zones", "dur_ns"),
			 "9\n");
}

TEST(atrace_phases)
{
	write_markers("1 1 E\n"
		      "10 1 B|77|a|b (lduration=5)\n"
		      "11 1 B|77|\n"
		      "12 1 E|77|ignored\n"
		      "13 1 S|77|load|-1\n"
		      "14 1 G|77|track|outer|5\n"
		      "15 1 G|77|track|inner|5\n"
		      "16 2 H|77|track|5\n"
		      "17 2 H|77|track|outer|5\n"
		      "20 1 E|77\n"
		      "25 2 F|77|load|-1\n"
		      "30 2 C|77|fps|59.5|category\n"
		      "31 9 C|88|depth|3\n"
		      "40 1 I|77|tick\n"
		      "41 1 N|77|track|tock\n"
		      "42 1 C|77|broken|x\n"
		      "43 1 Everything\n");
	assert_rows(
		"zones", "name pid start_ns dur_ns",
		"a|b (lduration=5)|1|10|10\n|1|11|1\nload|1|13|12\nouter|1|14|3\ninner|1|15|1\n");
	assert_rows("counters", "pid name value", "1|fps|59.5\n88|depth|3\n");
	assert_rows("messages", "text", "tick\ntock\nC|77|broken|x\nEverything\n");
}
