/* Writes groups of packets in order, compressing them on a second thread. */
#pragma once

#include <pthread.h>

#include "common/buffer.h"
#include "common/memory.h"

/* Hand packets over once there are this many bytes. Perfetto wants them under 512 KiB. */
#define PACKET_GROUP_SIZE (128 * 1024)
#define OUTPUT_DEPTH 16

struct packet_group {
	ARRAY(char) plain, packed; /* the second is empty if they stay plain */
	bool compresses;
};

struct packet_output {
	struct buffer *out;
	struct libdeflate_compressor *compressor;
	struct packet_group groups[OUTPUT_DEPTH];
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t added, compressed, written;
	bool has_thread, tried_thread, is_ending;
};

/* It must not be moved afterwards. Errors go to `out`. */
void packet_output_init(struct packet_output *output, struct buffer *out);
/* Takes the buffer's packets, and empties it. */
void packet_output_add(struct packet_output *output, struct buffer *packets, bool compresses);
/* Writes what is left, and frees the rest. */
void packet_output_finish(struct packet_output *output);
