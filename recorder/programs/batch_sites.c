#include "recorder/programs/batch_sites.h"

/* Past the first size, only what repeats is stored, lest names that never do fill the table. */
#define STORE_ALL_SIZE (1024 * 1024)
#define LARGEST_SIZE (4 * 1024 * 1024)

void site_table_init(struct site_table *table, struct error *error)
{
	table->by_hash = (struct map){ 0 };
	buffer_init(&table->stored, error);
}

void site_table_finish(struct site_table *table)
{
	void *site;

	for (size_t position = 0; (site = map_next(&table->by_hash, &position));)
		free(site);
	map_finish(&table->by_hash);
	buffer_finish(&table->stored);
}

void known_site_release(struct known_site *site)
{
	if (site && site->index == SITE_NOT_STORED)
		free(site);
}

static uint64_t hash_of(struct text text)
{
	uint64_t hash = text.length;

	for (size_t i = 0; i < text.length; i += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, text.data + i, MIN(sizeof(word), text.length - i));
		hash = hash_pair(hash, word);
	}
	return hash;
}

static struct known_site *store(struct site_table *table, struct known_site *site, size_t limit)
{
	const struct batch_site *text = &site->text;
	const uint64_t before = hash_of(text->before), after = hash_of(text->after);
	struct known_site *same = map_get(&table->by_hash, before, after);

	if (same && text_equals(same->text.before, text->before) &&
	    text_equals(same->text.after, text->after)) {
		free(site);
		return same;
	}
	if (!same && buffer_text(&table->stored).length < limit &&
	    map_put(&table->by_hash, before, after, site, table->stored.error)) {
		site->index = (uint32_t)table->by_hash.count - 1;
		buffer_put_bytes(&table->stored, site->bytes,
				 text->before.length + text->after.length + 2);
	}
	return site;
}

/* The number is the first after the name, which ends at a tab; an end has no name. */
static bool cut_number(struct text marker, struct batch_site *site, uint64_t *number)
{
	const char *tab = memchr(marker.data, '\t', marker.length);
	struct text rest = text_between(tab ? tab : marker.data, text_end(marker));

	while (rest.length && !is_digit(rest.data[0]))
		rest = text_skip(rest, 1);
	site->before = text_between(marker.data, rest.data);
	if (!text_take_u64(&rest, number))
		return false;
	site->after = rest;
	return !memchr(marker.data, '\0', marker.length);
}

struct known_site *site_table_define(struct site_table *table, struct text marker, uint64_t *number)
{
	struct known_site *site;
	struct batch_site cut;
	char *after;

	if (!cut_number(marker, &cut, number))
		return NULL;
	site = allocate(1, sizeof(*site) + marker.length + 2, table->stored.error);
	if (!site)
		return NULL;
	after = (char *)mempcpy(site->bytes, cut.before.data, cut.before.length) + 1;
	memcpy(after, cut.after.data, cut.after.length);
	site->index = SITE_NOT_STORED;
	site->text = (struct batch_site){ { site->bytes, cut.before.length },
					  { after, cut.after.length } };
	return store(table, site, STORE_ALL_SIZE);
}

struct known_site *site_table_promote(struct site_table *table, struct known_site *site)
{
	return store(table, site, LARGEST_SIZE);
}
