/* Makes the programs that we start mark their presents, with the library in presents/. */
#pragma once

#include "common/error.h"

/* Changes our own environment, for them to inherit. Call it before there are threads. */
bool presents_enable(struct error *error);
