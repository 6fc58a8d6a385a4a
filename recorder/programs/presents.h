/* Makes the programs that we start mark their presents, with the libraries in presents/. */
#pragma once

#include "common/error.h"

/*
 * Changes our own environment, for the command to inherit, so call it before there are threads.
 * If the command would not pass that on, `*launcher` is set to one that does; free() it.
 */
bool presents_enable(bool graphics, char *const *command, char ***launcher, struct error *error);
