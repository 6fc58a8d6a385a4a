/*
 * Under Wine, a thread that releases a mutex or sets an event asks wineserver to wake the waiter.
 * This finds out who asked, since the server's other clients have nothing to do with the wait.
 */
#pragma once

#include "analysis/frames/verdicts/frame_index.h"

/* If the server ended this stretch, gives the ROW_SERVED that says so. */
bool wineserver_served(const struct frame_row *stretch, struct frame_row *row);

/*
 * Returns the stretch as it would be without the server, in `storage`, and shortens the period to
 * where that holds. The server keeps the time from the request on. Any other stretch, or NULL, is
 * returned as it is.
 */
const struct frame_row *wineserver_bypass(struct frame_index *index,
					  const struct frame_row *stretch, struct period *period,
					  struct frame_row *storage);
