/* Fills a layout from an instance. */
#pragma once

#include "format/layout.h"
#include "recorder/kernel/events.h"

/* Draws a new key, for a recording by this process. */
bool privacy_init(struct privacy *privacy, struct error *error);

/* Takes the formats of the selected events only. Borrows the list's names. */
bool layout_read(struct layout *layout, struct instance *instance, const struct event_list *list,
		 struct error *error);
bool layout_add_format(struct layout *layout, struct instance *instance,
		       const struct kernel_event *event, struct error *error);
