/* MSVC's mangled names. */
#include "symbols/msvc_names.h"
#include "tests/support/test.h"

static const char *needs_llvm(void)
{
	return have_program("llvm-undname") ? NULL : "llvm is not installed";
}

TEST_IF(names_lose_their_types_and_malformed_ones_stay, needs_llvm)
{
	static const char *const pairs[][2] = {
		{ "?step@?$World@$0BCM@@game@@QEAAJJ@Z", "game::World<300>::step" },
		{ "?bad@@", "?bad@@" },
		{ "??RTask@@QEBAXH@Z", "Task::operator()" },
		{ "??1Mesh@@UEAA@XZ", "Mesh::~Mesh" },
		{ "?each@@YAXP6AXH@Z@Z", "each" },
		{ "??2@YAPEAX_K@Z", "operator new" },
		{ "plain", "plain" },
	};
	struct msvc_names names = { 0 };
	struct names symbols = { 0 };
	struct error error = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		msvc_names_add(&names, names_intern(&symbols, text_of(pairs[i][0]), &error),
			       &error);
	msvc_names_demangle(&names, &error);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		ck_assert_str_eq(
			msvc_names_get(&names, names_intern(&symbols, text_of(pairs[i][0]), &error))
				.data,
			pairs[i][1]);
	msvc_names_finish(&names);
	names_finish(&symbols);
}
