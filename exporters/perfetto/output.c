#include "exporters/perfetto/output.h"

#include <libdeflate.h>

#include "exporters/perfetto/proto.h"

#define FASTEST_LEVEL 1

void packet_output_init(struct packet_output *output, struct buffer *out)
{
	*output = (struct packet_output){ .out = out,
					  .compressor = libdeflate_alloc_compressor(FASTEST_LEVEL),
					  .lock = PTHREAD_MUTEX_INITIALIZER,
					  .changed = PTHREAD_COND_INITIALIZER };
	if (!output->compressor)
		error_no_memory(out->error);
}

/* What does not get smaller stays plain. */
static void compress_group(struct packet_output *output, size_t number)
{
	struct packet_group *group = &output->groups[number % OUTPUT_DEPTH];

	group->packed.count =
		group->compresses
			? libdeflate_zlib_compress(output->compressor, group->plain.items,
						   group->plain.count, group->packed.items,
						   group->plain.count)
			: 0;
}

static void *run_compressor(void *context)
{
	struct packet_output *output = context;

	pthread_mutex_lock(&output->lock);
	while (output->compressed < output->added || !output->is_ending) {
		if (output->compressed == output->added) {
			pthread_cond_wait(&output->changed, &output->lock);
			continue;
		}
		pthread_mutex_unlock(&output->lock);
		compress_group(output, output->compressed);
		pthread_mutex_lock(&output->lock);
		output->compressed++;
		pthread_cond_signal(&output->changed);
	}
	pthread_mutex_unlock(&output->lock);
	return NULL;
}

static void write_oldest(struct packet_output *output)
{
	const struct packet_group *group = &output->groups[output->written % OUTPUT_DEPTH];
	char header[2 * LONGEST_VARINT], *end;

	pthread_mutex_lock(&output->lock);
	while (output->compressed == output->written)
		pthread_cond_wait(&output->changed, &output->lock);
	pthread_mutex_unlock(&output->lock);
	output->written++;
	if (!group->packed.count) {
		buffer_put_bytes(output->out, group->plain.items, group->plain.count);
		return;
	}
	end = print_varint(print_tag(header, PACKET_DEFLATED_PACKETS, WIRE_SIZED),
			   group->packed.count);
	output->out->at =
		print_varint(print_tag(buffer_room(output->out), TRACE_PACKET, WIRE_SIZED),
			     (size_t)(end - header) + group->packed.count);
	buffer_put(output->out, text_between(header, end));
	buffer_put_bytes(output->out, group->packed.items, group->packed.count);
}

/* A small file is not worth a thread. Where there can be none, the caller does the work. */
static void start_compressing(struct packet_output *output, size_t size)
{
	if (!output->tried_thread && size >= PACKET_GROUP_SIZE) {
		output->tried_thread = true;
		output->has_thread =
			pthread_create(&output->thread, NULL, run_compressor, output) == 0;
	}
	if (!output->has_thread)
		compress_group(output, output->compressed++);
	pthread_mutex_lock(&output->lock);
	output->added++;
	pthread_cond_signal(&output->changed);
	pthread_mutex_unlock(&output->lock);
}

void packet_output_add(struct packet_output *output, struct buffer *packets, bool compresses)
{
	struct packet_group *group = &output->groups[output->added % OUTPUT_DEPTH];
	const struct text text = buffer_text(packets);
	struct error *error = output->out->error;

	if (output->added - output->written == OUTPUT_DEPTH)
		write_oldest(output);
	if (text.length && !error->failed && array_reserve(&group->plain, text.length, error) &&
	    array_reserve(&group->packed, text.length, error)) {
		memcpy(group->plain.items, text.data, text.length);
		group->plain.count = text.length;
		group->compresses = compresses;
		start_compressing(output, text.length);
	}
	buffer_clear(packets);
}

void packet_output_finish(struct packet_output *output)
{
	while (output->written < output->added)
		write_oldest(output);
	pthread_mutex_lock(&output->lock);
	output->is_ending = true;
	pthread_cond_signal(&output->changed);
	pthread_mutex_unlock(&output->lock);
	if (output->has_thread)
		pthread_join(output->thread, NULL);
	for (size_t i = 0; i < OUTPUT_DEPTH; i++) {
		free(output->groups[i].plain.items);
		free(output->groups[i].packed.items);
	}
	libdeflate_free_compressor(output->compressor);
}
