#include "format/pe_identity.h"

#include <inttypes.h>
#include <stdio.h>

struct pe_identity pe_identity_of_pdb(struct cursor guid, uint32_t age)
{
	const uint32_t first = cursor_u32(&guid);
	const uint16_t second = cursor_u16(&guid), third = cursor_u16(&guid);
	struct pe_identity identity = { "" };
	uint64_t rest;

	guid.big_endian = true;
	rest = cursor_u64(&guid);
	if (!guid.overrun && (first || second || third || rest))
		snprintf(identity.text, sizeof(identity.text),
			 "%08" PRIx32 "%04" PRIx16 "%04" PRIx16 "%016" PRIx64 "%" PRIx32, first,
			 second, third, rest, age);
	return identity;
}

struct pe_identity pe_identity_of_image(uint32_t link_time, uint32_t image_size)
{
	struct pe_identity identity = { "" };

	if (link_time)
		snprintf(identity.text, sizeof(identity.text), "%08" PRIx32 "%" PRIx32, link_time,
			 image_size);
	return identity;
}
