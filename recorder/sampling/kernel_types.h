/* The layouts of the running kernel's structs, from its BTF. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* `path` names a member, then one of that member, and so on up to NULL. -1 if it is not known. */
int64_t kernel_member_offset(const char *type, const char *const *path, struct error *error);
