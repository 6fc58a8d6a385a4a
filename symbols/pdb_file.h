/* Tells which build a PDB file belongs to. LLVM reads the rest of it. */
#pragma once

#include "format/pe_identity.h"

/* Empty if the file is no PDB. Accepts -1. */
struct pe_identity pdb_identity(int fd);
