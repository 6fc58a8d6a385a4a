/* Builds a record anew, field by field, so that nothing between or after its fields is copied. */
#include "share/copy.h"

struct timeline_name {
	const struct name *name;
};

struct builder {
	struct copy *copy;
	const struct dat_record *record;
	size_t size, limit;
	bool is_too_long;
};

static struct text thread_name(struct copy *copy, const struct thread *thread)
{
	copy_list_thread(copy, thread);
	return thread->tid ? name_text(public_name(copy->programs, thread)) : TEXT("swapper");
}

static struct text named_thread(struct builder *builder, const struct field *id)
{
	struct copy *copy = builder->copy;
	const int32_t tid = id ? (int32_t)field_number(id, &builder->record->bytes)
			       : builder->record->thread->tid;

	return tid < 0 ? TEXT("") : thread_name(copy, thread_of(copy->file->catalog, tid));
}

/* Drivers name a client's timeline "COMM", "COMM[PID]" or "RING-COMM(PID)". */
static struct text rename_timeline(struct copy *copy, struct text old)
{
	const struct thread *owner = hidden_thread_named(copy->programs, old);
	struct text rest = old, before;
	uint64_t pid;

	if (text_take_until(&rest, '[', &before) || text_take_until(&rest, '(', &before)) {
		if (!text_take_u64(&rest, &pid) || pid > INT32_MAX)
			return TEXT("timeline");
		owner = thread_of(copy->file->catalog, (int32_t)pid);
	}
	return owner ? thread_name(copy, owner) : scrub_text(copy->scrubber, old);
}

static struct text timeline_name(struct builder *builder, struct text old)
{
	const struct dat_record *record = builder->record;
	const struct format_field *driver = format_field(record->format, TEXT("driver"));
	struct copy *copy = builder->copy;
	const uint64_t hash = text_hash(old);
	struct timeline_name *known = map_get(&copy->timelines, hash, old.length);

	/* These are all named after whoever made them, who need not be in the trace. */
	if (driver && text_equals(field_text(&driver->field, record->bytes), TEXT("sw_sync")))
		return TEXT("timeline");
	if (!known && (known = arena_allocate(&copy->arena, sizeof(*known), copy->error))) {
		known->name = names_intern(&copy->names, rename_timeline(copy, old), copy->error);
		map_put(&copy->timelines, hash, old.length, known, copy->error);
		inventory_add(copy->inventory, NAMED_DEVICES, name_text(known->name));
	}
	return name_text(known ? known->name : NULL);
}

static struct text new_text(struct builder *builder, const struct field *field,
			    const struct field_plan *plan)
{
	struct text text = field_text(field, builder->record->bytes);
	struct copy *copy = builder->copy;

	if (plan->treatment == FIELD_THREAD_NAME)
		return named_thread(builder, plan->thread_id);
	if (plan->treatment == FIELD_TIMELINE)
		return timeline_name(builder, text);
	if (plan->treatment == FIELD_ZEROED)
		return TEXT("");
	text = scrub_text(copy->scrubber, text);
	inventory_add(copy->inventory,
		      plan->treatment == FIELD_FREE_TEXT ? NAMED_IN_EVENTS : NAMED_DEVICES, text);
	return text;
}

static uint64_t new_number(struct copy *copy, enum field_treatment treatment, uint64_t number)
{
	if (treatment == FIELD_SAMPLED_STACK)
		return shared_stacks_copy(&copy->stacks, (uint32_t)number);
	if (treatment == FIELD_THREAD_ID && number <= INT32_MAX)
		copy_list_thread(copy, thread_of(copy->file->catalog, (int32_t)number));
	if (treatment == FIELD_POINTER || treatment == FIELD_CODE ||
	    looks_like_kernel_address(number))
		return address_id(&copy->addresses, number, treatment == FIELD_CODE);
	return number;
}

/* Zeroed room in the new record, which grows to hold it; or NULL. */
static uint8_t *claim(struct builder *builder, size_t offset, size_t size)
{
	if (offset + size > builder->limit) {
		builder->is_too_long = true;
		return NULL;
	}
	if (offset + size > builder->size) {
		memset(builder->copy->record + builder->size, 0, offset + size - builder->size);
		builder->size = offset + size;
	}
	return builder->copy->record + offset;
}

/* Room for the `*size` bytes of an array, which it lowers to what the field holds. */
static uint8_t *claim_array(struct builder *builder, const struct field *field, size_t *size)
{
	const size_t start = (builder->size + 3) / 4 * 4;
	const size_t base = field->kind == FIELD_REL_LOC ? field->offset + sizeof(uint32_t) : 0;
	uint8_t *location;

	if (field->kind == FIELD_ARRAY) {
		*size = field->size ? MIN(*size, field->size) : *size;
		return claim(builder, field->offset, *size);
	}
	location = claim(builder, field->offset, sizeof(uint32_t));
	if (location)
		store_uint(location, *size << 16 | (start - base), sizeof(uint32_t));
	return claim(builder, start, *size);
}

static void put_text(struct builder *builder, const struct field *field, struct text text)
{
	size_t size = text.length + 1;
	uint8_t *at = claim_array(builder, field, &size);

	if (at)
		memcpy(at, text.data, size - 1);
}

static void put_array(struct builder *builder, const struct field *field, size_t element_size,
		      enum field_treatment treatment, struct cursor old)
{
	size_t size = old.left;
	uint8_t *at = claim_array(builder, field, &size);

	for (size_t i = 0; at && treatment != FIELD_ZEROED && i + element_size <= size;
	     i += element_size)
		store_uint(at + i,
			   new_number(builder->copy, treatment, cursor_uint(&old, element_size)),
			   element_size);
}

/* The list is as long as the record lets it be, but for stale entries beyond its count. */
static void put_callers(struct builder *builder, const struct field *field)
{
	const struct dat_record *record = builder->record;
	const struct format_field *count = format_field(record->format, TEXT("size"));
	const struct field open_ended = { FIELD_ARRAY, field->offset, 0 };
	const size_t long_size = builder->copy->file->long_size;
	struct cursor callers = cursor_at(record->bytes, field->offset);

	if (count)
		callers.left = (size_t)MIN(callers.left, (uint64_t)(uint32_t)field_number(
								 &count->field, &record->bytes) *
								 long_size);
	put_array(builder, &open_ended, long_size, FIELD_CODE, callers);
}

static void put_field(struct builder *builder, const struct format_field *declared,
		      const struct field_plan *plan)
{
	const struct field *field = &declared->field;
	const struct cursor *old = &builder->record->bytes;
	uint8_t *at;

	if (field->kind >= FIELD_ARRAY && declared->is_text)
		put_text(builder, field, new_text(builder, field, plan));
	else if (field->kind >= FIELD_ARRAY)
		put_array(builder, field, declared->element_size, plan->treatment,
			  field_bytes(field, *old));
	else if ((at = claim(builder, field->offset, field->size)))
		store_uint(at,
			   new_number(builder->copy, plan->treatment,
				      cursor_peek(old, field->offset, field->size)),
			   field->size);
}

size_t copy_fields(struct copy *copy, const struct event_plan *plan,
		   const struct dat_record *record)
{
	const struct format *format = record->format;
	struct builder builder = { copy, record, RECORD_HEADER_SIZE,
				   MIN(shared_pages_longest_record(&copy->pages), UINT16_MAX),
				   false };

	store_uint(copy->record, record->id, 2);
	memcpy(copy->record + 2, record->bytes.at + 2, 2); /* the flags and the preempt count */
	store_uint(copy->record + 4, (uint32_t)record->thread->tid, 4);
	for (size_t i = 0; i < format->field_count; i++)
		claim(&builder, format->fields[i].field.offset, format->fields[i].field.size);
	for (size_t i = 0; i < format->field_count; i++) {
		if (plan->fate == EVENT_KERNEL_STACK && plan->fields[i].treatment == FIELD_CODE)
			put_callers(&builder, &format->fields[i].field);
		else
			put_field(&builder, &format->fields[i], &plan->fields[i]);
	}
	return builder.is_too_long ? 0 : builder.size;
}
