/* Zones of fibers, and what else a zone's marker may say of it. */
#include "common/memory.h"
#include "parser/decode/signature.h"
#include "tests/support/scene.h"

#define COLUMNS "name start_ns dur_ns self_ns depth tid fiber complete"

/* A fiber's ids begin at 4000032769 after each switch, and a thread's at 4000000001. */
TEST(zones_nest_in_their_fiber_and_end_on_any_thread)
{
	write_markers("1000 1 work\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		      "1100 1 a\t[tm y]\n"
		      "1110 1 outer\t(begin_ctx=4000032769) [tm z a.c:2]\n"
		      "1120 1 wait\t(begin_ctx=4000032770) [tm z a.c:3]\n"
		      "1130 1 b\t[tm y]\n"
		      "1140 1 other\t(begin_ctx=4000032769) [tm z a.c:4]\n"
		      "1200 1 \t[tm y]\n"
		      "1300 2 a\t[tm y]\n"
		      "1305 2 \t[tm o 1 4000032770]\n"
		      "1310 2 again\t(begin_ctx=4000032769) [tm z a.c:5]\n"
		      "1320 2 for outer\t[tm n 4000032769 2]\n"
		      "1330 2 (end_ctx=4000032769)\n"
		      "1350 2 (end_ctx=4000000000)\n"
		      "1360 2 \t[tm y]\n"
		      "1400 1 b\t[tm y]\n"
		      "1410 1 (end_ctx=4000032769)\n"
		      "1420 1 \t[tm y]\n"
		      "1500 1 (end_ctx=4000000000)\n");
	assert_rows(
		"zones", COLUMNS,
		"work|1000|500|380|0|1||1\nfor outer|1110|240|35|0|1|a|1\nwait|1120|185|15|1|1|a|1\n"
		"other|1140|270|70|0|1|b|1\nagain|1310|20|20|1|2|a|1\n");
	assert_lacks(output_of("tracemark report " TRACE), "fiber a");
	assert_viewable(export_json(TRACE));
	assert_contains(output_of("tracemark export " TRACE " -o -"), "\"name\":\"fiber b\"");
}

TEST(a_scope_may_outlast_the_leave_and_processes_have_their_own_fibers)
{
	write_markers("1000 1 main\t(begin_ctx=4000000001) [tm z a.c:1]\n"
		      "1100 1 job\t[tm y]\n"
		      "1110 1 ours\t(begin_ctx=4000032769) [tm z a.c:2]\n"
		      "1120 3 job\t[tm y]\n"
		      "1130 3 theirs\t(begin_ctx=4000032769) [tm z a.c:2]\n"
		      "1140 1 \t[tm y]\n"
		      "1150 1 (end_ctx=4000032769)\n"
		      "1200 1 (end_ctx=4000000001)\n");
	assert_rows(
		"zones", COLUMNS,
		"main|1000|200|160|0|1||1\nours|1110|40|30|0|1|job|1\ntheirs|1130|70|70|0|3|job|0\n");
}

TEST(a_style_gives_a_color_and_shortens_a_signature)
{
	write_markers("1000 1 int a::b(int) const\t(begin_ctx=4000000001) [tm z a 1.c:1 5]\n"
		      "1010 1 f(x) y\t(begin_ctx=4000000002) [tm z a.c:2 65281]\n"
		      "1020 1 (end_ctx=4000000002)\n"
		      "1030 1 f(x) y\t(begin_ctx=4000000002) [tm z a.c:2 65281]\n"
		      "1040 1 (end_ctx=4000000001)\n");
	assert_rows("zones", "name file line color",
		    "a::b|a 1.c|1|\nf(x) y|a.c|2|#0000ff\nf(x) y|a.c|2|#0000ff\n");
}

TEST(signatures_give_their_names)
{
	static const char *const cases[][2] = {
		{ "void f()", "f" },
		{ "World::~World()", "World::~World" },
		{ "static const char *a::B::name(int)", "a::B::name" },
		{ "std::map<int, void (*)(int)>& Pool<T, N>::get() [with T = int]",
		  "Pool<T, N>::get" },
		{ "bool A::operator<(const A&) const", "A::operator<" },
		{ "void A::operator()(int)", "A::operator()" },
		{ "A::operator const char*() const", "A::operator const char*" },
		{ "void cooperator(int)", "cooperator" },
		{ "void {anonymous}::f()", "{anonymous}::f" },
		{ "void (anonymous namespace)::f()", "(anonymous namespace)::f" },
		{ "void (* handler(int))(int)", "handler" },
		{ "decltype (a + b) add(T, T) [with T = int]", "add" },
		{ "A::f() const::<lambda(int)> mutable", "A::f() const::<lambda(int)>" },
		{ "auto main()::(anonymous class)::operator()() const",
		  "main()::(anonymous class)::operator()" },
		{ "cut<short", "cut<short" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct text name = signature_name(text_of(cases[i][0]));

		ck_assert_str_eq(format("%.*s", TEXT_ARGS(name)), cases[i][1]);
	}
}

TEST(a_release_that_is_told_late_leaves_the_next_holder_alone)
{
	write_markers("1000 1 m\t[tm l a 10 0]\n"
		      "1010 2 m\t[tm l w 10 0]\n"
		      "1100 2 m\t[tm l a 10 0]\n"
		      "1110 1 m\t[tm l u 10 0]\n"
		      "1200 2 m\t[tm l u 10 0]\n");
	assert_rows("locks", "tid hold_ns holder_tid", "1|100|\n2|100|1\n");
}
