/* Cuts a file into packets: unpacks those that are compressed, and steps over damage. */
#pragma once

#include "parser/input.h"

enum packet_trouble {
	PACKETS_DAMAGED,
	PACKETS_CUT,
	PACKET_TOO_LARGE,
};

struct packet_visitor {
	/* The bytes last for the call. False says that they are malformed. */
	bool (*packet)(struct packet_visitor *visitor, struct cursor bytes);
	/* Packets are missing at this place. */
	void (*trouble)(struct packet_visitor *visitor, enum packet_trouble trouble);
};

bool packets_recognise(struct cursor head);
/* Stops early when anyone sets the error. */
void packets_walk(const struct input *input, struct packet_visitor *visitor, struct error *error);
