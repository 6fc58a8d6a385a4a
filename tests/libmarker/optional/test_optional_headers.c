/* The optional headers under each compiler. Markers go to a plain file. */
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/recorder/live.h"

#define PROGRAMS SOURCE_DIR "/tests/libmarker/optional/programs/"
#define FLAGS                                                                                 \
	"-I" SOURCE_DIR "/libmarker -I" SOURCE_DIR "/libmarker/compat -Werror -Wall -Wextra " \
	"-Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wformat=2 -Wundef -Wcast-qual "  \
	"-Wcast-align -Wfloat-equal -Wredundant-decls -Wmissing-declarations -Wdouble-promotion"
#define CXX " -xc++ -Wold-style-cast -Wzero-as-null-pointer-constant"

static const char *const compilers[] = {
	"gcc -std=c99 -O1",
	"clang -std=c99 -D_GNU_SOURCE",
	"g++ -std=c++11" CXX,
	"clang++ -std=c++11" CXX,
};

static const char *needs_compilers(void)
{
	return have_program("g++") && have_program("clang++") ? NULL
							      : "g++ or clang is not installed";
}

static const char *needs_mingw(void)
{
	return have_program("x86_64-w64-mingw32-g++") ? NULL : "mingw-w64 is not installed";
}

static void write_source(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

TEST_LOOP_IF(every_macro_writes_its_documented_text, ARRAY_SIZE(compilers), needs_compilers)
{
	output_of("cp " PROGRAMS "every_macro.c a.c && %s " FLAGS " a.c", compilers[_i]);
	output_of(": >out && TRACEMARK_FTRACE=$PWD/out ./a.out");
	ck_assert_str_eq(
		output_of(
			"sed -E 's/ [0-9]+ a.c]/ HERE]/; s/(tm [lh] .|tm a .) [0-9a-f]{5,}/\\1 P/;"
			"s/(tm h e P) [0-9]+/\\1/; s/ [0-9]{7,} [0-9]{7,}]/ THEN NOW]/' out"),
		"mutex\t[tm l a P HERE]\n\t[tm l r P]\nmutex\t[tm l c P HERE]\n\t[tm l r P]\n"
		"own\t[tm l w P HERE]\nown\t[tm l a P HERE]\n\t[tm l r P]\n"
		"own\t[tm l W P HERE]\n\t[tm l q P]\nown\t[tm l A P HERE]\n"
		"pool\t[tm a a P 16 HERE]\npool\t[tm a f P]\n"
		"vram\t[tm a a 1000 1048576 HERE]\nvram\t[tm a e]\n"
		"queue\t[tm g c ff 52500000000 36 THEN NOW]\n"
		"queue\t[tm g c ffffffffffffffff 1000000000 64 THEN NOW]\n"
		"pass\t[tm g z 10 20 queue\\t HERE]\n"
		"hot\t[tm h b P HERE]\n\t[tm h e P 1]\nnamed\t[tm h b P HERE]\n\t[tm h e P 1]\n");

	output_of("./a.out && %s " FLAGS " -DTRACEMARK_DISABLE a.c && ./a.out", compilers[_i]);
	assert_lacks(output_of("nm a.out"), "tracemark");
}

TEST_LOOP_IF(gpuvis_source_builds_unchanged, ARRAY_SIZE(compilers), needs_compilers)
{
	output_of("%s " FLAGS " " PROGRAMS "gpuvis_user.c", compilers[_i]);
	assert_contains(output_of(": >out && TRACEMARK_FTRACE=$PWD/out ./a.out"),
			"init 1\non 1\nprintf 11\nbegin 19\nlong 1022\n");
	assert_contains(read_file("out", NULL),
			"hello there\nown key (lduration=-5000)\nduration 1 (lduration=-1500000)\n"
			"ctx 1 (begin_ctx=7)\ndone (end_ctx=7)\n");

	output_of("%s " FLAGS " -DGPUVIS_TRACE_UTILS_DISABLE " PROGRAMS "gpuvis_user.c",
		  compilers[_i]);
	ck_assert_str_eq(output_of("./a.out"),
			 "init 0\non -1\nprintf 0\nbegin 0\nlong 0\nfolder \n");
	assert_lacks(output_of("nm a.out"), "tracemark");
}

TEST_IF(a_disabled_lockable_is_its_mutex_alone, needs_compilers)
{
	output_of("clang++ -std=c++11 -O1" CXX " " FLAGS " -DTRACEMARK_DISABLE " PROGRAMS
		  "lockables.cpp && ./a.out");
	assert_lacks(output_of("nm a.out"), "tracemark_tag");
}

TEST(an_idle_wrapper_evaluates_its_lock_once_and_its_name_never)
{
	write_source("a.c", "#include <tracemark_locks.h>\n"
			    "int main(void) {\n"
			    "  pthread_mutex_t m[2] = { PTHREAD_MUTEX_INITIALIZER }, *next = m;\n"
			    "  TRACEMARK_MUTEX_LOCK(next++, (abort(), \"\"));\n"
			    "  return next != m + 1 || pthread_mutex_trylock(m) != EBUSY;\n"
			    "}\n");
	output_of("cc -I" SOURCE_DIR "/libmarker a.c && ./a.out");
}

static const char *const mingw_compilers[] = {
	"x86_64-w64-mingw32-gcc -std=c99",
	"x86_64-w64-mingw32-g++ -std=c++11 -include windows.h" CXX,
};

TEST_LOOP_IF(they_compile_for_windows, ARRAY_SIZE(mingw_compilers), needs_mingw)
{
	output_of("%s " FLAGS " -fsyntax-only " PROGRAMS "every_macro.c " PROGRAMS "gpuvis_user.c",
		  mingw_compilers[_i]);
}

static const char *needs_vulkan_header(void)
{
	return access("/usr/include/vulkan/vulkan.h", R_OK) != 0 ? "libvulkan-dev is not installed"
								 : needs_compilers();
}

TEST_LOOP_IF(the_vulkan_helper_builds_and_accepts_no_device, ARRAY_SIZE(compilers),
	     needs_vulkan_header)
{
	write_source(
		"a.c",
		"#include <tracemark_vulkan.h>\n"
		"struct tracemark_vulkan *gpu;\n"
		"VkInstance instance;\n"
		"VkPhysicalDevice physical;\n"
		"VkDevice device;\n"
		"VkCommandBuffer commands;\n"
		"PFN_vkGetInstanceProcAddr get;\n"
		"int main(void) {\n"
		"  struct tracemark_vulkan_zone *zone;\n"
		"  TRACEMARK_VULKAN_ZONE(gpu, commands, \"a\");\n"
		"  if (get) gpu = TRACEMARK_VULKAN_CREATE(\"q\", get, instance, physical, device, 0);\n"
		"  zone = TRACEMARK_VULKAN_BEGIN(gpu, commands, \"b\");\n"
		"  TRACEMARK_VULKAN_END(zone, commands);\n"
		"  TRACEMARK_VULKAN_COLLECT(gpu);\n"
		"  TRACEMARK_VULKAN_DESTROY(gpu);\n"
		"  return 0;\n"
		"}\n");
	output_of("%s " FLAGS " a.c && : >out && TRACEMARK_FTRACE=$PWD/out ./a.out", compilers[_i]);
	ck_assert_str_eq(read_file("out", NULL), "");
	output_of("%s " FLAGS " -DTRACEMARK_DISABLE -c a.c", compilers[_i]);
	assert_lacks(output_of("nm a.o"), "tracemark");
}
