/* Other projects' real traces, where a checker with their right answers lies beside the checkout.
 */
#include <unistd.h>

#include "tests/support/scene.h"

#define CHECKER SOURCE_DIR "/../shared/check-traces"

static const char *needs_real_traces(void)
{
	return access(CHECKER, R_OK) == 0 && have_program("python3")
		       ? NULL
		       : "the real traces are not here";
}

TEST_LOOP_IF(real_traces_give_the_right_answers, 2, needs_real_traces)
{
	const struct result result =
		run("python3 " CHECKER " \"$(command -v tracemark)\" '%s'", _i ? "*.txt" : "*.dat");

	ck_assert_msg(result.status == 0, "%.2000s", result.out);
}

TEST_IF(real_traces_export_json_that_nests, needs_real_traces)
{
	output_of("for name in amdgpu_steamvr.dat atrace_markers.txt arm32_bprint.dat; do "
		  "xz -dc " SOURCE_DIR "/../shared/traces/$name.xz >$name; done");
	assert_viewable(export_json("amdgpu_steamvr.dat"));
	assert_viewable(export_json("atrace_markers.txt"));
	ck_assert_str_eq(cell(export_table("arm32_bprint.dat", "events"), 0, "fields"),
			 "buf=cpu_load: cpu: 3 freq: 800000 load: 0");
}
