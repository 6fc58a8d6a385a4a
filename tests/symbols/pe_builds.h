/* Builds programs/pe_library.cpp as game.dll, in the ways that games are built. */
#pragma once

#include "tests/support/test.h"

#define PE_PROGRAMS SOURCE_DIR "/tests/symbols/programs/"
#define INLINED_LINE "pe_library.cpp:39"

/* clang, lld, mingw and LLVM's tools. */
const char *needs_pe_tools(void);
/* With MSVC's names, and game.pdb. The flags are the compiler's. */
void build_dll_with_pdb(const char *flags);
void build_dll_with_dwarf(void);
/* The folder that a symbol store has for game.pdb: its GUID and age, as LLVM reads them. */
char *pdb_key(void);
