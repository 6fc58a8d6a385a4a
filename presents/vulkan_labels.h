/* Timestamps at the debug labels that a program records in its command buffers. */
#pragma once

#include "presents/vulkan_device.h"

/* Where a label begins or ends. */
struct label_edge {
	VkQueryPool pool; /* VK_NULL_HANDLE if it has no timestamp */
	uint16_t query;
	uint8_t width;	    /* a timestamp takes a query for each view */
	bool resets_itself; /* else its query must be reset before its command buffer runs */
	bool begins;
	bool is_of_queue; /* it lies before a batch, and not in a command buffer */
	char name[LABEL_SIZE];
};

/* Starts zeroed; free its items. */
struct label_edges {
	struct label_edge *items;
	size_t count, capacity;
};

/* These return false, having added nothing, if memory runs out. */
bool label_edges_append(struct label_edges *edges, const struct label_edge *more, size_t count);
bool label_edges_append_recorded(struct label_edges *edges, VkCommandBuffer commands);
