#include "viewer/html/template.h"

#define DATA_PLACE "{{data}}"

static const unsigned char template[] = {
#include "viewer/page.inc"
};

size_t template_size(void)
{
	return sizeof(template);
}

void template_put(struct buffer *out, struct text data)
{
	const struct text whole = { (const char *)template, sizeof(template) };
	const char *place = text_find(whole, TEXT(DATA_PLACE));

	buffer_put(out, text_between(whole.data, place));
	buffer_put(out, data);
	buffer_put(out, text_between(place + strlen(DATA_PLACE), text_end(whole)));
}
