#include "parser/etl/images.h"

#include <inttypes.h>

#include "format/pe_identity.h"
#include "parser/etl/fields.h"

#define OPCODE_UNLOAD 2
#define OPCODE_LOAD 10
#define KERNEL_PID 0
/* Images that came and went can stand between an address and the one that holds it. */
#define SEARCH_LIMIT 64

struct announcement {
	const struct name *identity;
};

static void read_names(struct image *image, struct etl_pass *pass, struct cursor path)
{
	struct buffer *scratch = &pass->scratch;
	char *start;

	buffer_clear(scratch);
	put_utf16(scratch, &path);
	image->path = catalog_name(pass->catalog, buffer_text(scratch));
	for (start = scratch->at; start > scratch->start && start[-1] != '\\'; start--)
		if (start[-1] == ';') /* which parts the frames of a stack */
			start[-1] = ':';
	image->name = catalog_name(pass->catalog, text_between(start, scratch->at));
}

static void announce(struct images *images, struct etl_pass *pass, uint32_t pid, uint64_t base,
		     struct pe_identity identity)
{
	struct error *error = pass->catalog->error;
	struct announcement *kept =
		identity.text[0] ? arena_allocate(&images->arena, sizeof(*kept), error) : NULL;

	if (!kept)
		return;
	kept->identity = catalog_name(pass->catalog, text_of(identity.text));
	map_put(&images->announced, pid, base, kept, error);
}

void images_announce_module(struct images *images, struct etl_pass *pass,
			    const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t base = etl_pointer(&payload, record), size = etl_pointer(&payload, record);
	const uint32_t pid = cursor_u32(&payload);
	const struct announcement *earlier = map_get(&images->announced, pid, base);

	if (!earlier || !pe_identity_is_of_pdb(earlier->identity->data))
		announce(images, pass, pid, base,
			 pe_identity_of_image(cursor_u32(&payload), (uint32_t)size));
}

void images_announce_pdb(struct images *images, struct etl_pass *pass,
			 const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	const uint64_t base = etl_pointer(&payload, record);
	const uint32_t pid = cursor_u32(&payload);
	const struct cursor guid = cursor_slice(&payload, ETL_GUID_SIZE);

	announce(images, pass, pid, base, pe_identity_of_pdb(guid, cursor_u32(&payload)));
}

/* A program that reloads its code may put a new build where the old one was. */
static bool is_same_image(const struct image *image, const struct image *seen)
{
	return image && image->name == seen->name && image->size == seen->size &&
	       (!image->identity || !seen->identity || image->identity == seen->identity);
}

void images_add(struct images *images, struct etl_pass *pass, const struct etl_record *record)
{
	struct error *error = pass->catalog->error;
	struct cursor payload = etl_payload(record);
	struct image seen = { .loaded = NO_TIME }, *image;
	const struct announcement *announced;

	seen.base = etl_pointer(&payload, record);
	seen.size = etl_pointer(&payload, record);
	seen.pid = (int32_t)cursor_u32(&payload);
	cursor_skip(&payload, record->version >= 2 ? 28u + record->pointer_size : 0);
	if (payload.overrun)
		return;
	read_names(&seen, pass, payload);
	announced = map_remove(&images->announced, (uint32_t)seen.pid, seen.base);
	seen.identity = announced ? announced->identity : NULL;

	image = map_get(&images->latest, (uint32_t)seen.pid, seen.base);
	if (!is_same_image(image, &seen)) {
		if (record->opcode == OPCODE_LOAD)
			seen.loaded = record->time;
		else if (image)
			seen.loaded = MIN(image->unloaded, record->time);
		if (image)
			image->unloaded = MIN(image->unloaded, seen.loaded);
		image = arena_allocate(&images->arena, sizeof(*image), error);
		if (!image || !array_extend(&images->all, error))
			return;
		*image = seen;
		images->all.items[images->all.count - 1] = image;
		map_put(&images->latest, (uint32_t)seen.pid, seen.base, image, error);
	}
	if (seen.identity)
		image->identity = seen.identity;
	image->unloaded = record->opcode == OPCODE_UNLOAD ? record->time : INT64_MAX;
}

static int compare_images(const void *left, const void *right)
{
	const struct image *a = *(const struct image *const *)left,
			   *b = *(const struct image *const *)right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	if (a->base != b->base)
		return a->base < b->base ? -1 : 1;
	return (a->loaded > b->loaded) - (a->loaded < b->loaded);
}

void images_end_survey(struct images *images)
{
	array_sort(&images->all, compare_images);
	map_finish(&images->announced);
	map_finish(&images->latest);
}

static const struct image *find_image(const struct images *images, int32_t pid, int64_t time,
				      uint64_t address)
{
	size_t low = 0, high = images->all.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct image *image = images->all.items[middle];

		if (image->pid < pid || (image->pid == pid && image->base <= address))
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = 1; i <= MIN(low, SEARCH_LIMIT); i++) {
		const struct image *image = images->all.items[low - i];

		if (image->pid != pid)
			break;
		if (address - image->base < image->size && time >= image->loaded &&
		    time <= image->unloaded)
			return image;
	}
	return NULL;
}

const struct image *images_find(const struct images *images, int32_t pid, int64_t time,
				uint64_t address)
{
	const struct image *image = find_image(images, pid, time, address);

	return image ? image : find_image(images, KERNEL_PID, time, address);
}

const struct name *images_put_frame(const struct images *images, int32_t pid, int64_t time,
				    uint64_t address, struct buffer *out)
{
	const struct image *image = images_find(images, pid, time, address);

	if (image)
		buffer_printf(out, "%s+0x%" PRIx64, image->name->data, address - image->base);
	else
		buffer_printf(out, "0x%" PRIx64, address);
	return image ? image->path : NULL;
}

void images_finish(struct images *images)
{
	free(images->all.items);
	map_finish(&images->announced);
	map_finish(&images->latest);
	arena_finish(&images->arena);
}
