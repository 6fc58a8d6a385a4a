/* What the two readers of DxgKrnl share: gpu_jobs.c, and displays.c. */
#pragma once

#include "parser/etl/decoder.h"
#include "parser/gpu/gpu.h"

enum packet_type {
	PACKET_RENDER,
	PACKET_DEFERRED,
	PACKET_SYSTEM,
	PACKET_FLIP,
	PACKET_WAIT,
	PACKET_PAGING = 8,
};

/* The start of every QueuePacket event but those that begin waits and signals. */
struct queue_packet {
	uint64_t context;
	uint32_t type, sequence;
};

static inline bool dxgkrnl_read_packet(struct queue_packet *packet, struct cursor *payload,
				       const struct etl_record *record)
{
	packet->context = etl_pointer(payload, record);
	packet->type = cursor_u32(payload);
	packet->sequence = cursor_u32(payload);
	return !payload->overrun;
}

/* "gpu0", and so on in the order in which the survey meets them. */
const struct name *dxgkrnl_adapter_name(struct etl_pass *pass, uint64_t adapter);
