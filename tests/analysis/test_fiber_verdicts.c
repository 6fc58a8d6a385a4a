/* Verdicts on programs whose work runs in fibers. */
#include "tests/analysis/stage.h"

static const char *late_frames(void)
{
	stage_usual_frames(20);
	stage_close();
	return columns_of(rows_where(export_table(TRACE, "frames"), "late", "1"), "cause culprit");
}

TEST(a_fibers_zone_is_blamed_only_while_the_fiber_runs)
{
	stage_open();
	stage_usual_frames(20);
	stage_mark("loader\t[tm y]");
	stage_mark("parked\t(begin_ctx=4000032769) [tm z game.c:1]");
	stage_mark("ai\t[tm y]");
	stage_mark("find path\t(begin_ctx=4000032769) [tm z game.c:2]");
	stage_mark("loader\t[tm y]");
	stage_mark("parked too\t(begin_ctx=4000032769) [tm z game.c:3]");
	stage_mark("ai\t[tm y]");
	stage_time += 50 * MS;
	stage_mark("(end_ctx=4000032769)");
	stage_mark("\t[tm y]");
	stage_usual_frames(1);
	ck_assert_str_eq(late_frames(), "cpu|find path\n");
	assert_contains(output_of("tracemark frames " TRACE " --frame 20"), "fiber ai");
}

TEST(a_frame_follows_its_fiber_to_another_thread)
{
	stage_open();
	stage_usual_frames(20);
	stage_sleep(GAME, ASLEEP);
	stage_wake(STREAMER, BY_TIMER);
	stage_event(STREAMER, "print", "main loop\t[tm y]");
	stage_event(STREAMER, "print", "collide\t(begin_ctx=4000032769) [tm z game.c:1]");
	stage_time += 60 * MS;
	stage_event(STREAMER, "print", "(end_ctx=4000032769)");
	stage_event(STREAMER, "print", "\t[tm y]");
	stage_sleep(STREAMER, ASLEEP);
	stage_wake(GAME, BY_TIMER);
	stage_mark("main loop\t[tm y]");
	stage_time += MS;
	stage_frame();
	stage_mark("\t[tm y]");
	ck_assert_str_eq(late_frames(), "cpu|collide\n");
}
