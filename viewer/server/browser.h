/* Opens an address in the user's own browser. */
#pragma once

#include "common/error.h"

/*
 * Runs $BROWSER, or else xdg-open, as the user who called sudo if one did, and never as root. It
 * waits only until that has started. Call it before any thread is. `environment` is that user's, or
 * NULL for our own.
 */
bool browser_open(const char *address, char **environment, struct error *error);
