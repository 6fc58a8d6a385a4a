/* Where frames get their names from, during a recording and after it. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/recorder/mishaps.h"
#include "tests/support/datgen.h"
#include "tests/symbols/sampled.h"

#define NAMED ";main;split;(heavy|light);churn"
#define UNNAMED ";workload\\+0x[0-9a-f]+$"

static void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

static long line_of(const char *comment)
{
	return strtol(output_of("grep -n '%s' '" WORKLOAD_SOURCE "'", comment), NULL, 10);
}

/* Leaves ./workload stripped, and its debug file as kept/symbols. Returns the build id. */
static char *build_stripped(void)
{
	build_workload("");
	output_of(
		"mkdir kept && objcopy --only-keep-debug workload kept/symbols && strip workload");
	return output_of("readelf -n workload | awk '/Build ID/ { printf \"%%s\", $3 }'");
}

static const char *needs_clang(void)
{
	return have_program("clang") ? needs_sampling() : "it needs clang";
}

TEST_LOOP_IF(inlined_frames_have_their_own_lines, 5, needs_clang)
{
	static const char *const compilers[] = { "cc -g", "cc -gdwarf-4 -no-pie", "cc -g -gz",
						 "cc -g -gsplit-dwarf", "clang -g" };
	const char *wanted = format(WORKLOAD_SOURCE ":%ld;" WORKLOAD_SOURCE ":%ld",
				    line_of("the inlined call"), line_of("the hot line"));
	struct table samples;
	size_t found = 0;

	output_of("%s -O2 " ONLY_SPLIT " -D_GNU_SOURCE -I'" SOURCE_DIR
		  "/libmarker' '" WORKLOAD_SOURCE "' -o workload",
		  compilers[_i]);
	output_of(RECORD_DWARF " -- ./workload split 48");
	samples = export_table("trace.dat", "samples");
	for (size_t i = 0; i < samples.rows; i++) {
		const char *lines = cell(samples, i, "lines");

		ck_assert_uint_eq(count_of(lines, ";"), count_of(cell(samples, i, "stack"), ";"));
		found += strstr(lines, wanted) && strstr(cell(samples, i, "module"), "/workload");
	}
	ck_assert_uint_gt(found, samples.rows / 2);
}

TEST_LOOP_IF(cpp_is_demangled, 2, needs_sampling)
{
	write_text("game.cpp", "namespace game { template <class T> struct world {\n"
			       "  __attribute__((noinline)) void step(T n) {\n"
			       "    for (volatile T i = 0; i < n; i = i + 1) continue; } }; }\n"
			       "int main() { game::world<long>().step(60000000); }\n");
	output_of("c++ -O1 %s game.cpp -o game && " RECORD_DWARF " -- ./game", _i ? "-g" : "");
	assert_share(";main;game::world<long>::step", 0.8);
}

/* These have no mangled names in DWARF, and their plain ones are alike. */
TEST_IF(inlined_functions_of_one_name_stay_apart, needs_sampling)
{
	write_text("game.cpp",
		   "#define SPIN for (volatile long i = 0; i < 30000000; i = i + 1) continue\n"
		   "namespace { struct sound { static void update() { SPIN; } }; }\n"
		   "namespace game { namespace { struct world { static void update(); };\n"
		   "  void world::update() { [] { SPIN; }(); } } }\n"
		   "int main() { sound::update(); game::world::update(); }\n");
	output_of("c++ -O2 -g game.cpp -o game && " RECORD " --sample=4000 -- ./game");
	assert_share(";main;\\(anonymous namespace\\)::sound::update$", 0.1);
	assert_share(
		";game::\\(anonymous namespace\\)::world::update::\\{lambda\\}::operator\\(\\)$",
		0.1);
}

/* The two manglings, as rustc writes them. A ';' in a name would split its frame. */
TEST_LOOP_IF(rust_is_demangled, 2, needs_sampling)
{
	static const char *const names[][2] = {
		{ "_ZN4game7physics4step17h0123456789abcdefE", ";game::physics::step$" },
		{ "_RINvCs1234_4game4stepAhj4_EB2_", ";game::step::<\\[u8, 4\\]>$" },
	};

	build_workload(format("-g0 -fno-ipa-icf -Dheavy=%s", names[_i][0]));
	output_of(RECORD_DWARF " -- ./workload split 48");
	assert_share(names[_i][1], 0.6);
}

TEST_IF(the_vdso_is_named_and_unwound, needs_sampling)
{
	build_workload("");
	output_of(RECORD_DWARF " -- ./workload vdso 60");
	assert_share(";main;vdso;clock_gettime;(clock_gettime|__kernel_|\\[vdso\\]\\+0x)", 0.5);
	ck_assert_uint_gt(rows_where(export_table("trace.dat", "samples"), "module", "[vdso]").rows,
			  10);
}

/* Lazy stubs, those of .plt.sec, and those of .plt.got, which a taken address brings about. */
TEST_LOOP_IF(a_stub_is_named_after_its_target, 3, needs_x86_sampling)
{
	static const char *const flags[] = { "", "-fcf-protection -Wl,-z,ibtplt", "-DTAKEN" };

	write_text("calls.c", "int toascii(int); int (*volatile taken)(int);\n"
			      "int main(void) {\n"
			      "#ifdef TAKEN\n  taken = toascii;\n#endif\n"
			      "  for (int i = 0; i < 20000000; i++) toascii(i); }\n");
	output_of("cc -O1 -fno-builtin -fPIE -pie %s calls.c -o calls && " RECORD
		  " --sample=4000 -- ./calls",
		  flags[_i]);
	ck_assert(share_matching(";toascii@plt$") > 0);
	ck_assert(share_matching(";calls\\+0x[0-9a-f]+$") < 0.01);
}

TEST_IF(libraries_that_share_an_address_stay_apart, needs_sampling)
{
	build_workload("");
	build_plugin("first", "");
	build_plugin("other", "");
	output_of(RECORD_DWARF " -- ./workload plugins 80 ./first.so ./other.so '!rm *.so'");
	assert_share(";plugins;entry;first_loop", 0.4);
	assert_share(";plugins;entry;other_loop", 0.4);
}

/* cp writes into the file that the recorder holds open. */
TEST_LOOP_IF(an_overwritten_library_lends_no_names, 2, needs_sampling)
{
	const char *flags = _i ? "-Wl,--build-id=none" : "";

	build_workload("");
	build_plugin("first", flags);
	build_plugin("other", flags);
	output_of(RECORD_DWARF
		  " -- ./workload plugins 120 ./first.so '!cp other.so first.so' ./first.so");
	assert_share(";first\\.so\\+0x[0-9a-f]+$", 0.4);
	assert_share(";other_loop", 0.4);
	ck_assert(share_of_work(";other_loop") < 0.6);
}

TEST_LOOP_IF(a_file_that_is_cut_during_the_lookup_costs_only_its_names, 2, needs_sampling)
{
	build_workload("");
	build_plugin("first", "");
	build_plugin("other", "");
	if (_i)
		output_of("objcopy --only-keep-debug first.so first.so.debug && strip first.so");
	/* The child that looks names up is meant to die of SIGBUS. */
	output_of("ASAN_OPTIONS=$ASAN_OPTIONS:handle_sigbus=0 CUT_WHEN_MAPPED=%s " WITH_MISHAPS
			  RECORD_DWARF
		  " -- env -u LD_PRELOAD ./workload plugins 120 ./first.so ./other.so",
		  _i ? "first.so.debug" : "first.so");
	ck_assert_uint_eq(count_of(output_of("find . -name 'first.so*' -empty"), "\n"), 1);
	assert_share(";main;.*;first\\.so\\+0x[0-9a-f]+$", 0.3);
	assert_share(";main;.*;other_loop", 0.3);
}

TEST_LOOP_IF(more_libraries_than_descriptors_are_all_named, 2, needs_sampling)
{
	const long limit = 64 + 16 * sysconf(_SC_NPROCESSORS_CONF);

	build_workload("");
	build_plugin("first", _i ? "-Wl,--build-id=none" : "");
	output_of("tee $(seq -f copy%%g.so %ld) <first.so >/dev/null", 2 * limit);
	output_of("prlimit --nofile=%ld " RECORD_DWARF
		  " -- ./workload plugins 4 ./copy*.so '!" SCENARIO " say last'",
		  limit);
	assert_share(";main;.*;first_loop", 0.6);
	ck_assert(share_matching("copy[0-9]+\\.so\\+") < 0.02);
	assert_contains(recorded_markers(), "last\t");
}

/* libdw looks for a .dwo file beside the binary, and then where it was compiled. */
TEST_LOOP_IF(a_fifo_in_the_place_of_a_debug_file_is_passed_over, 3, needs_sampling)
{
	build_workload(_i < 2 ? "-gsplit-dwarf" : "-g0");
	if (_i < 2)
		output_of("dwo=$(ls *.dwo) && rm $dwo && mkfifo $dwo");
	else
		output_of("mkdir bin && mkfifo bin/workload.debug");
	output_of(
		"mkdir -p bin && cp workload bin && timeout -s KILL 60 " RECORD_DWARF
		" -- %s/workload split 48 && timeout 60 tracemark symbolize trace.dat -d . -d bin",
		_i ? "bin" : ".");
	assert_share(";main;", 0.9);
}

TEST_IF(a_debug_link_is_followed, needs_sampling)
{
	build_stripped();
	output_of("mv kept .debug && objcopy --add-gnu-debuglink=.debug/symbols workload");
	output_of(RECORD_DWARF " -- ./workload split 48");
	assert_share(NAMED, 0.9);
}

/* Without a build id only the checksum ties the two, and to libdwfl one of 0 means any file. */
TEST_IF(a_debug_link_leads_only_to_its_own_file, needs_sampling)
{
	static const char unchecked_link[12] = "symbols";

	build_workload("-Wl,--build-id=none");
	write_file("link", unchecked_link, sizeof(unchecked_link));
	output_of("mkdir .debug && objcopy --only-keep-debug workload .debug/symbols && "
		  "strip workload && mkfifo symbols && "
		  "objcopy --add-section .gnu_debuglink=link workload unchecked && "
		  "objcopy --add-gnu-debuglink=.debug/symbols workload");
	output_of("timeout -s KILL 60 " RECORD_DWARF
		  " -- sh -c './workload split 48; ./unchecked split 48'");
	assert_share("^workload;.*" NAMED, 0.3);
	assert_share("^unchecked;.*;unchecked\\+0x[0-9a-f]+$", 0.3);
}

#define FOR_NOBODY "SUDO_UID=65534 SUDO_GID=65534 tracemark "

/* The user gets the recording, and so would learn what is in the file. */
TEST_IF(sudo_reads_no_debug_file_that_its_caller_cannot, needs_sampling)
{
	build_stripped();
	output_of(
		"chmod 750 kept && chmod 644 kept/symbols && ln -s kept/symbols workload.debug && "
		"objcopy --add-gnu-debuglink=workload.debug workload && chmod 755 workload");
	output_of("setpriv --groups 0 env " FOR_NOBODY
		  "record --no-top-markers --call-graph dwarf -- ./workload split 48");
	output_of(FOR_NOBODY "symbolize trace.dat -d kept");
	assert_share(UNNAMED, 0.8);
	output_of("chmod 755 kept && " FOR_NOBODY "symbolize trace.dat");
	assert_share(NAMED, 0.9);
}

TEST_LOOP_IF(sudo_takes_no_names_from_a_binary_that_its_caller_cannot_read, 2, needs_sampling)
{
	build_workload("");
	output_of("mkdir bin && mv workload bin && chmod %s", _i ? "700 bin" : "711 bin/workload");
	output_of(FOR_NOBODY "record --no-top-markers --sample --as-root -- bin/workload split 48");
	assert_share(";workload\\+0x[0-9a-f]+$", 0.8);
	output_of("env -u SUDO_UID tracemark symbolize trace.dat -d bin");
	ck_assert(share_of_work(";workload\\+0x[0-9a-f]+$") < 0.1);
}

TEST_IF(sudo_names_the_callers_program_that_is_deleted, needs_sampling)
{
	build_workload("");
	output_of("chmod 755 workload && " FOR_NOBODY
		  "record --no-top-markers --call-graph dwarf -- "
		  "sh -c 'exec 9<workload; rm workload; exec /dev/fd/9 split 48'");
	assert_share(NAMED, 0.8);
}

static const char *needs_dwz(void)
{
	return have_program("dwz") ? needs_sampling() : "it needs dwz";
}

TEST_IF(what_dwz_shares_must_have_its_build_id, needs_dwz)
{
	build_workload("");
	output_of("cp workload twin && dwz -m shared -r workload twin && mkdir kept && "
		  "mv shared kept && objcopy -R .note.gnu.build-id kept/shared shared");
	output_of(RECORD_DWARF " -- ./workload split 48");
	assert_share(";main;split;(heavy|light)$", 0.9);
	output_of("tracemark symbolize trace.dat -d kept");
	assert_share(NAMED, 0.9);
}

static const char *needs_kernel_build_id(void)
{
	return access("/sys/kernel/notes", R_OK) ? "the kernel has no build id"
						 : needs_x86_sampling();
}

/* One function stands in for all the kernel's, linked as a vmlinux and then as a module. */
TEST_IF(kernel_frames_get_lines_from_a_debug_file, needs_kernel_build_id)
{
	const char *id = output_of("od -An -v -tx1 /sys/kernel/notes | tr -d ' \\n' | "
				   "sed 's/.*1400000003000000474e5500\\(.\\{40\\}\\).*/\\1/'");

	write_text("k.c", "static inline void inner(void) { __asm__(\".skip 0x2000000\"); }\n"
			  "void outer(void) { inner(); }\n");
	build_workload("");
	output_of("mkdir kept && cc -O1 -g -c k.c && " RECORD " --sample -- ./workload kernel 30");
	for (int i = 0; i < 2; i++) {
		output_of(
			"ld %s --build-id=0x%s k.o -o kept/k && tracemark symbolize trace.dat -d kept -o new.dat",
			i ? "-r" : "-e outer -Ttext=0xffffffff80000000", id);
		assert_contains(output_of("tracemark export new.dat --format folded"),
				";outer;inner ");
		assert_contains(output_of("tracemark export new.dat --table samples"), "/k.c:2;");
	}
}

/* Outside, the same path is another program; and the debug file exists only inside. */
TEST_IF(a_namespace_has_its_own_files, needs_namespaces)
{
	const char *id = build_stripped();

	output_of(
		"mkdir -p bin inner debug/.build-id/%.2s /usr/lib/debug && cp /bin/true bin/workload && "
		"mv workload inner && mv kept/symbols debug/.build-id/%.2s/%s.debug",
		id, id, id + 2);
	output_of(RECORD_DWARF " -- unshare -mpf sh -c 'mount --bind inner bin && "
			       "mount --bind debug /usr/lib/debug && bin/workload split 200'");
	assert_share(NAMED, 0.9);
}

TEST_IF(a_jit_names_its_code, needs_x86_sampling)
{
	build_workload("");
	output_of("rm $(" RECORD_DWARF " -- ./workload jit 200)");
	assert_share(";main;jit;run_code;script:update, \"hot\"", 0.9);
}

TEST_IF(a_jit_in_a_namespace_has_its_own_map, needs_namespaces)
{
	build_workload("");
	output_of(RECORD_DWARF
		  " -- unshare -mpf sh -c 'mount -t tmpfs none /tmp && ./workload jit 200'");
	assert_share(";script:update", 0.9);
}

TEST_LOOP_IF(a_map_that_the_jit_did_not_make_is_ignored, 2, needs_x86_sampling)
{
	build_workload("");
	output_of(RECORD_DWARF
		  " -- sh -c 'map=$(./workload jit 200); echo $map >name; %s'; rm $(cat name)",
		  _i ? "chown 12345 $map" : "mv $map moved && ln -s $PWD/moved $map");
	assert_share(";\\[jit\\]\\+0x[0-9a-f]+$", 0.9);
}

TEST_IF(a_pe_module_gives_offsets_from_its_base, needs_x86_sampling)
{
	/* Headers at 0x40, for 0x4000 bytes; a section of 0x1000 at 0x1000, from 0x2000 in the
	 * file. */
	static const uint8_t image[0x3000] = {
		'M',
		'Z',
		[0x3c] = 0x40,
		[0x40] = 'P',
		'E',
		[0x46] = 1,
		[0x54] = 0xf0,
		[0x91] = 0x40,
		[0x148 + 13] = 0x10,
		[0x148 + 17] = 0x10,
		[0x148 + 21] = 0x20,
	};

	write_file("game.exe", image, sizeof(image));
	build_workload("");
	build_plugin("ntdll", "");
	output_of(RECORD_DWARF " -- ./workload wine 80 ./ntdll.so game.exe");
	assert_share(";game\\.exe\\+0x300.$", 0.55);
	assert_share(";game\\.exe\\+0x100.$", 0.25);
}

TEST_IF(symbolize_adds_names_and_changes_nothing_else, needs_sampling)
{
	const char *events, *zones;

	build_stripped();
	output_of(RECORD_DWARF " -- sh -c './workload zones 1; ./workload split 48'; rm workload");
	assert_share(UNNAMED, 0.8);
	events = output_of("trace-cmd report trace.dat | cksum");
	zones = output_of("tracemark export trace.dat --table zones");

	output_of(
		"cp trace.dat old.dat && tracemark symbolize trace.dat -d kept -o new.dat && cmp trace.dat old.dat");
	output_of("tracemark symbolize trace.dat -d kept && cmp trace.dat new.dat");
	assert_share(NAMED, 0.75);
	ck_assert_str_eq(output_of("trace-cmd report trace.dat | cksum"), events);
	ck_assert_str_eq(output_of("tracemark export trace.dat --table zones"), zones);
	ck_assert_str_eq(output_of("stat -c %%a trace.dat new.dat"), "600\n600\n");
	assert_contains(run("tracemark symbolize trace.dat -d kept").err, "found more about 0 of");
}

TEST_IF(symbolize_takes_a_debug_file_without_dwarf, needs_sampling)
{
	build_stripped();
	output_of(RECORD_DWARF " -- ./workload split 48; rm workload; strip -g kept/symbols");
	output_of("tracemark symbolize trace.dat -d kept");
	assert_share(";main;split;(heavy|light)$", 0.9);
}

TEST_IF(symbolize_uses_no_other_build, needs_sampling)
{
	const char *id = build_stripped();
	struct result result;

	output_of(RECORD_DWARF " -- ./workload split 48; cp trace.dat old.dat");
	build_workload("-O1");
	result =
		run("mkdir -p wrong/.build-id/%.2s && cp workload wrong/.build-id/%.2s/%s.debug && "
		    "tracemark symbolize trace.dat -d wrong -d . && cmp trace.dat old.dat",
		    id, id, id + 2);
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, format("/workload, build id %s", id));
}

TEST_IF(symbolize_that_cannot_write_leaves_the_original, needs_sampling)
{
	build_stripped();
	output_of(RECORD_DWARF " -- ./workload split 48; cp trace.dat old.dat");
	ck_assert_int_eq(
		run("trap '' XFSZ; ulimit -f 16; tracemark symbolize trace.dat -d kept").status, 1);
	ck_assert_str_eq(output_of("cmp trace.dat old.dat && echo trace.dat*"), "trace.dat\n");
	ck_assert_int_eq(
		run("head -c 30000 old.dat >cut.dat; tracemark symbolize cut.dat -d kept").status,
		1);
	assert_contains(run(RECORD " -- true; tracemark symbolize trace.dat").err,
			"no stack samples");
}

static _Noreturn void serve_forever(int listener, const char *id)
{
	const char *wanted = format("GET /buildid/%s/debuginfo ", id);
	size_t size;
	const char *content = read_file("kept/symbols", &size);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		FILE *client = fdopen(accept(listener, NULL, NULL), "w");
		char request[4096] = "";
		bool is_known;

		if (!client || read(fileno(client), request, sizeof(request) - 1) < 0)
			_exit(1);
		is_known = strstr(request, wanted);
		fprintf(client, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n",
			is_known ? "200 OK" : "404 Not Found", is_known ? size : 0);
		fwrite(content, 1, is_known ? size : 0, client);
		fclose(client);
	}
}

/* Against a server of the test's own, first while recording and then afterwards. */
TEST_LOOP_IF(debuginfod_is_asked_once_configured, 2, needs_sampling)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const char *id = build_stripped();
	socklen_t size = sizeof(address);
	pid_t server;

	ck_assert(bind(listener, (struct sockaddr *)&address, size) == 0 &&
		  listen(listener, 8) == 0 &&
		  getsockname(listener, (struct sockaddr *)&address, &size) == 0);
	server = fork();
	ck_assert_int_ge(server, 0);
	if (server == 0)
		serve_forever(listener, id);
	if (_i) {
		output_of(RECORD_DWARF " -- ./workload split 48");
		assert_share(UNNAMED, 0.8);
	}
	output_of("export no_proxy=127.0.0.1 DEBUGINFOD_CACHE_PATH=$PWD/cache "
		  "DEBUGINFOD_URLS=http://127.0.0.1:%d; %s",
		  ntohs(address.sin_port),
		  _i ? "tracemark symbolize trace.dat" : RECORD_DWARF " -- ./workload split 48");
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	assert_share(NAMED, 0.9);
}

TEST_LOOP(kernel_stacks_get_names_from_the_files_kallsyms, 2)
{
	struct datgen *gen = datgen_create((struct datgen_shape){ .version = 6 + _i });

	datgen_symbols(gen, "0000000000001000 T schedule\n0000000000002000 t wait_job\t[gpu]\n");
	datgen_define(gen, "ftrace", "kernel_stack", "u64 size,long caller,long b,long c,long d");
	datgen_at(gen, 1000, 0, 7);
	datgen_event(gen, "kernel_stack", "3|%d|%d|16|%d", 0x1010, 0x2020, 0x1010);
	datgen_save(gen, "stacks.dat");
	ck_assert_str_eq(cell(export_table("stacks.dat", "events"), 0, "fields"),
			 "size=3 caller=[schedule,wait_job,0x10]");
}

#define KERNEL_STACKS SOURCE_DIR "/../shared/traces/v7_zstd_stacks.dat.xz"

static const char *needs_kernel_stacks(void)
{
	return access(KERNEL_STACKS, R_OK) ? "the real traces are not here" : needs_trace_cmd();
}

TEST_IF(kernel_stacks_are_named_as_by_trace_cmd, needs_kernel_stacks)
{
	output_of("xz -dc '" KERNEL_STACKS "' >stacks.dat");
	output_of(
		"trace-cmd report stacks.dat | sed -n 's/^=> \\([^ ]*\\) .*/\\1/p' | sort >theirs");
	output_of(
		"tracemark export stacks.dat --table events | "
		"sed -n 's/.*:kernel_stack,.*caller=\\[\\(.*\\)\\].*/\\1/p' | tr , '\\n' | sort >ours");
	ck_assert_str_eq(output_of("test -s ours && diff ours theirs | head"), "");
}
