#include "parser/etl/types.h"

#include <stdio.h>

#include "parser/etl/fields.h"

const struct etl_subject *const etl_subjects[] = {
	&etl_tasks,    &etl_switches, &etl_samples,    &etl_gpu_jobs,
	&etl_displays, &etl_markers,  &etl_activities,
};

static const char *const group_names[] = {
	[0x00] = "EventTrace", [0x01] = "DiskIo",	[0x02] = "PageFault", [0x03] = "Process",
	[0x04] = "FileIo",     [0x05] = "Thread",	[0x06] = "TcpIp",     [0x08] = "UdpIp",
	[0x09] = "Registry",   [0x0b] = "SystemConfig", [0x0f] = "PerfInfo",  [0x14] = "Image",
	[0x18] = "StackWalk",
};

static const struct {
	const char *guid, *name;
	bool is_kernel;
} known_providers[] = {
	{ "3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c", "Process", true },
	{ "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c", "Thread", true },
	{ "2cb15d1d-5fc1-11d2-abe1-00a0c911f518", "Image", true },
	{ "ce1dbfb4-137e-4da6-87b0-3f59aa102cbc", "PerfInfo", true },
	{ "def2fe46-7bd6-4b80-bd94-f57fe20d0ce3", "StackWalk", true },
	{ ETL_IMAGE_IDS, ETL_IMAGE_IDS, true },
	{ "802ec45a-1e99-4b83-9920-87c98277ba9d", "DxgKrnl", false },
	{ "ca11c036-0102-4a2d-a6ad-f03cfed5d3c9", "DXGI", false },
	{ "783aca0a-790e-4d7f-8451-aa850511c6b9", "D3D9", false },
	{ "8f8f13b1-60eb-4b6a-a433-de86104115ac", "SteamVR", false },
	{ "3baa334f-c49b-4a90-b796-f7642dac0656", "SteamVR", false },
	{ "4e2151d7-7387-5fb6-c405-e0af6e2f540c", "tracemark", false },
};

static struct etl_provider *add_provider(struct etl_types *types, const char *name)
{
	struct etl_provider *provider =
		arena_allocate(&types->arena, sizeof(*provider), types->catalog->error);

	if (provider)
		provider->name = catalog_name(types->catalog, text_of(name));
	return provider;
}

static struct etl_provider *add_group(struct etl_types *types, uint8_t group)
{
	const char *known = group < ARRAY_SIZE(group_names) ? group_names[group] : NULL;
	struct etl_provider *provider;
	char name[16];

	snprintf(name, sizeof(name), "kernel_%02x", group);
	provider = add_provider(types, known ? known : name);
	if (provider)
		provider->is_known = provider->is_kernel = true;
	return types->groups[group] = provider;
}

static struct etl_provider *add_guid(struct etl_types *types, const uint8_t *guid)
{
	struct etl_provider *provider;
	char text[ETL_GUID_TEXT_SIZE];
	size_t i = 0;

	etl_format_guid(text, cursor_over(guid, ETL_GUID_SIZE, false));
	while (i < ARRAY_SIZE(known_providers) && strcmp(known_providers[i].guid, text) != 0)
		i++;
	provider = add_provider(types,
				i < ARRAY_SIZE(known_providers) ? known_providers[i].name : text);
	if (!provider)
		return NULL;
	provider->is_known = i < ARRAY_SIZE(known_providers);
	provider->is_kernel = provider->is_known && known_providers[i].is_kernel;
	memcpy(provider->guid, guid, ETL_GUID_SIZE);
	map_put(&types->providers, provider->guid[0], provider->guid[1], provider,
		types->catalog->error);
	return provider;
}

static inline struct etl_provider *find_provider(struct etl_types *types,
						 const struct etl_header *header)
{
	static const uint8_t no_guid[ETL_GUID_SIZE];
	const uint8_t *guid = header->guid ? header->guid : no_guid;
	uint64_t key[2];

	if (header->family == FAMILY_KERNEL)
		return types->groups[header->group] || types->frozen
			       ? types->groups[header->group]
			       : add_group(types, header->group);
	memcpy(key, guid, sizeof(key));
	if (!types->latest || types->latest->guid[0] != key[0] || types->latest->guid[1] != key[1])
		types->latest = map_get(&types->providers, key[0], key[1]);
	if (!types->latest && !types->frozen)
		types->latest = add_guid(types, guid);
	return types->latest;
}

static inline bool is_provider(const struct etl_provider *provider, const char *name)
{
	return provider->is_known && text_equals(name_text(provider->name), text_of(name));
}

static void bind_decoder(struct etl_types *types, struct etl_type *type, uint32_t id)
{
	const struct etl_provider *provider = type->provider;

	for (size_t i = 0; i < ETL_SUBJECT_COUNT; i++) {
		for (const struct etl_decoder *d = etl_subjects[i]->decoders; d->name; d++) {
			if (d->id != id || (d->provider && !is_provider(provider, d->provider)))
				continue;
			if (type->decoder)
				type = type->also = arena_allocate(&types->arena, sizeof(*type),
								   types->catalog->error);
			if (!type)
				return;
			type->decoder = d;
			type->state = types->states[i];
			type->needs = d->decode ? d->needs : 0;
		}
	}
}

static struct etl_type *add_type(struct etl_types *types, struct etl_provider *provider,
				 const struct etl_header *header, uint32_t id)
{
	struct catalog *catalog = types->catalog;
	struct etl_type *type = arena_allocate(&types->arena, sizeof(*type), catalog->error);
	const struct text own_name = etl_traits_name(header->traits);
	char number[16];
	struct text name = { number, (size_t)snprintf(number, sizeof(number), "%u", id) };

	if (!type)
		return NULL;
	if (own_name.length && !provider->is_known)
		provider->name = catalog_name(catalog, own_name);
	type->provider = provider;
	if (header->family != FAMILY_WPP)
		bind_decoder(types, type, id);
	if (id == ETL_ANY_TRACELOGGING) {
		struct text fields;

		name = etl_split_schema(header->schema, &fields);
		type->name = catalog_name(catalog, name);
		type->fields = catalog_name(catalog, fields);
	} else if (type->decoder) {
		name = text_of(type->decoder->name);
	}
	type->kind = catalog_kind(catalog, name_text(provider->name), name);
	return type;
}

const struct etl_type *etl_find_type(struct etl_types *types, const struct etl_header *header,
				     const struct etl_record *record)
{
	struct etl_provider *provider = find_provider(types, header);
	uint64_t schema_hash = 0;
	struct etl_type *type;
	uint32_t id;

	if (!provider)
		return NULL;
	id = provider->is_kernel ? record->opcode : header->id;
	if (header->family == FAMILY_STRING) {
		id = ETL_ANY_STRING;
	} else if (header->schema.length && !is_provider(provider, "tracemark")) {
		id = ETL_ANY_TRACELOGGING;
		schema_hash = text_hash(header->schema);
	}
	if (id < ARRAY_SIZE(provider->by_small_id) && provider->by_small_id[id])
		return provider->by_small_id[id];

	type = map_get(&provider->types, id, schema_hash);
	if (type || types->frozen || !(type = add_type(types, provider, header, id)))
		return type;
	if (id < ARRAY_SIZE(provider->by_small_id))
		provider->by_small_id[id] = type;
	else
		map_put(&provider->types, id, schema_hash, type, types->catalog->error);
	return type;
}

void etl_types_finish(struct etl_types *types)
{
	struct etl_provider *provider;

	for (size_t at = 0; (provider = map_next(&types->providers, &at));)
		map_finish(&provider->types);
	map_finish(&types->providers);
	arena_finish(&types->arena);
}
