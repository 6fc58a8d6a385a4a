/* Names for samples, from the identities that the file has for its images. */
#include "tests/parser/etl/etl.h"
#include "tests/symbols/pe_builds.h"

#define IMAGE_IDS "b3e675d7-2554-4f18-830b-2762732560de"
#define BASE UINT64_C(0x7ff600000000)

static void write_id(struct etlgen *gen, uint8_t opcode, struct etlgen_bytes payload)
{
	etlgen_write(gen, (struct etlgen_record){ .header = HEADER_CLASSIC,
						  .guid = IMAGE_IDS,
						  .opcode = opcode,
						  .payload = payload });
}

/* The key is a symbol store's. */
static void write_pdb_id(struct etlgen *gen, const char *key)
{
	write_id(gen, 36,
		 etlgen_pack(gen,
			     "p=%" PRIu64
			     "|4=100|4=0x%.8s|2=0x%.4s|2=0x%.4s|x=%.16s|4=0x%s|s=game.pdb",
			     BASE, key, key + 8, key + 12, key + 16, key + 32));
}

static void write_image(struct etlgen *gen, uint8_t opcode)
{
	etlgen_kernel(gen, HEADER_SYSTEM, 0x14, opcode, 3,
		      "p=%" PRIu64 "|p=0x9000|4=100|z=12|p=0|z=16|w=\\Device\\Volume\\game.dll",
		      BASE);
}

/* In game.dll, as LLVM's disassembler gives it: what follows the function's first call. */
static uint64_t after_first_call(const char *function)
{
	const uint64_t section = 0x1000;

	return section +
	       strtoull(
		       output_of("llvm-objdump -d game.obj | awk '/^[0-9a-f]+ <.*%s/ { is_in = 1 } "
				 "is_after { print $1; exit } is_in && /call/ { is_after = 1 }'",
				 function),
		       NULL, 16);
}

/* In saves_registers(), called from elsewhere in the DLL, and that from code in no image. */
static void write_sample(struct etlgen *gen, uint64_t time)
{
	const uint64_t leaf = BASE + after_first_call("saves_registers");

	etlgen_at(gen, time, 0, 0, 0);
	etlgen_kernel(gen, HEADER_PERFINFO, 0x0f, 46, 2, "p=%" PRIu64 "|4=101|2=1|2=0", leaf);
	etlgen_kernel(gen, HEADER_PERFINFO, 0x18, 32, 2,
		      "8=%" PRIu64 "|4=100|4=101|p=%" PRIu64 "|p=%" PRIu64 "|p=%" PRIu64
		      "|p=0x5000",
		      ETLGEN_ORIGIN + time, leaf, BASE + after_first_call("has_frame_register"),
		      BASE + after_first_call("play"));
}

static struct etlgen *start_game(void)
{
	struct etlgen *gen = create_etl(0);

	etlgen_process(gen, 3, 100, "game.exe");
	etlgen_thread(gen, 3, 100, 101, "main");
	return gen;
}

static const char *stacks_with(const char *options)
{
	return columns_of(export_table(format("a.etl --sort %s", options), "samples"), "stack");
}

TEST_IF(samples_get_the_names_of_the_pdb_with_their_guid_and_age, needs_pe_tools)
{
	struct etlgen *gen = start_game();
	const char *unnamed, *before;

	build_dll_with_pdb("");
	write_pdb_id(gen, pdb_key());
	write_image(gen, 3);
	write_sample(gen, 1000);
	write_image(gen, 2);
	/* Then a build of another age takes its place. */
	etlgen_at(gen, 2000, 0, 100, 101);
	write_pdb_id(gen, format("%.32s2", pdb_key()));
	write_image(gen, 10);
	write_sample(gen, 3000);
	etlgen_finish(gen);
	before = output_of(
		"mkdir -p empty store/game.pdb/%1$s && mv game.pdb store/game.pdb/%1$s && cksum a.etl",
		pdb_key());

	unnamed = stacks_with("");
	assert_contains(unnamed, "0x5000;game.dll+0x");
	ck_assert_str_eq(stacks_with("--symbols empty"), unnamed);
	ck_assert_str_eq(stacks_with("--symbols empty --symbols store"),
			 format("0x5000;play;game::has_frame_register;game::saves_registers%s",
				strchr(unnamed, '\n')));
	assert_contains(cell(export_table("a.etl --symbols store", "samples"), 0, "lines"),
			"pe_library.cpp:34;");
	assert_contains(output_of("tracemark report a.etl --symbols store"),
			"game::saves_registers");
	ck_assert_str_eq(output_of("cksum a.etl"), before);
	ck_assert_int_eq(run("tracemark report a.etl --symbols missing").status, 2);
}

TEST_IF(an_image_without_a_pdb_is_found_by_its_time_and_size_and_gives_its_exports, needs_pe_tools)
{
	struct etlgen *gen = start_game();
	const char *size;

	build_dll_with_pdb("");
	size = output_of(
		"lld-link /dll /entry:play /nodefaultlib /timestamp:305441741 game.obj && "
		"llvm-readobj --file-headers game.dll | awk '/SizeOfImage/ { printf \"%%x\", $2 }'");
	write_id(
		gen, 0,
		etlgen_pack(gen, "p=%" PRIu64 "|p=0x%s|4=100|4=0x1234abcd|w=game.dll", BASE, size));
	write_image(gen, 3);
	write_sample(gen, 1000);
	etlgen_finish(gen);
	output_of("mkdir -p store/game.dll/1234ABCD%1$s && mv game.dll store/game.dll/1234ABCD%1$s",
		  size);
	assert_contains(stacks_with("--symbols store"), "0x5000;play;game.dll+0x");
}
