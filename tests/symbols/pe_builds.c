#include "tests/symbols/pe_builds.h"

const char *needs_pe_tools(void)
{
	return have_program("clang") && have_program("lld-link") &&
			       have_program("llvm-symbolizer") &&
			       have_program("x86_64-w64-mingw32-g++")
		       ? NULL
		       : "clang, lld, llvm or mingw-w64 is not installed";
}

void build_dll_with_pdb(const char *flags)
{
	output_of("clang --target=x86_64-pc-windows-msvc -O2 -g -gcodeview %s -c '" PE_PROGRAMS
		  "pe_library.cpp' -o game.obj && "
		  "lld-link /dll /entry:play /nodefaultlib /filealign:4096 /debug game.obj",
		  flags);
}

void build_dll_with_dwarf(void)
{
	output_of(
		"x86_64-w64-mingw32-g++ -O2 -g -shared -nostdlib -fno-exceptions -fno-toplevel-reorder '" PE_PROGRAMS
		"pe_library.cpp' -Wl,-e,play,--file-alignment=4096,--build-id -o game.dll");
}

char *pdb_key(void)
{
	return output_of("llvm-pdbutil dump -summary game.pdb | awk '/Age:/ { age = $2 } "
			 "/GUID:/ { gsub(/[{}-]/, \"\", $2); printf \"%%s%%X\", $2, age }'");
}
