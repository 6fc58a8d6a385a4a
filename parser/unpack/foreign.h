/* Other tools' traces, which we know but do not read. */
#pragma once

#include "common/cursor.h"

/* What the file is and what opens it, to follow "it is"; or NULL. */
const char *describe_foreign(struct cursor head);
