/* What stands for a build id in a Windows module: its key in a symbol store, in lower case. */
#pragma once

#include "common/cursor.h"

/* Empty if the module has none. */
struct pe_identity {
	char text[32 + 8 + 1];
};

/* The GUID and age that a module shares with its PDB. */
struct pe_identity pe_identity_of_pdb(struct cursor guid, uint32_t age);
/* For a module without those. A linker that writes no time leaves it without an identity. */
struct pe_identity pe_identity_of_image(uint32_t link_time, uint32_t image_size);

static inline bool pe_identity_is_of_pdb(const char *identity)
{
	return strlen(identity) > 32;
}
