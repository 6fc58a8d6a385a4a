#include "viewer/index/lane.h"

#include "analysis/distribution.h"
#include "common/file.h"

#define LEAF_ITEMS 512
#define LEAF_BYTES 32768
#define FAN_OUT 4
/* A summary's boxes are at most this fraction of its node wide, unless they are single items. */
#define GRAINS 16
/* Items that do not overlap make fewer than this. */
#define MAX_BOXES (2 * GRAINS + 4)

/* Unlike a spill_reader, it changes nothing, so threads can read at once. */
static bool read_stored(const struct spill_buffer *file, uint64_t offset, void *bytes, size_t size,
			struct error *error)
{
	const size_t on_disk =
		offset < file->written ? (size_t)MIN(file->written - offset, size) : 0;

	if (on_disk && read_at(file->fd, bytes, on_disk, offset) != (ssize_t)on_disk)
		return error_set_errno(error, "cannot read the index back");
	if (on_disk < size)
		memcpy((char *)bytes + on_disk,
		       file->buffer.start + (offset + on_disk - file->written), size - on_disk);
	return true;
}

static ALWAYS_INLINE struct box box_of(const struct lane *lane, const struct item *item)
{
	const bool sleeps = lane->kind == LANE_STATES && item->flags & ITEM_WAITS;
	const int64_t length = sleeps ? 0 : item->end - item->start;
	const double value = lane->kind == LANE_PLOT ? real_of_value(item->value) : 0;

	return (struct box){ item->start, item->end, length, length, value, value, 1, item->name };
}

/* Adds `next` to `box` if the two are no wider than `grain` together. */
static ALWAYS_INLINE bool box_absorb(struct box *box, const struct box *next, int64_t grain)
{
	const int64_t start = MIN(box->start, next->start), end = MAX(box->end, next->end);

	if (end - start > grain)
		return false;
	box->start = start;
	box->end = end;
	box->busy = saturating_add(box->busy, next->busy);
	box->name = next->longest > box->longest ? next->name : box->name;
	box->longest = MAX(box->longest, next->longest);
	box->low = MIN(box->low, next->low);
	box->high = MAX(box->high, next->high);
	box->count += MIN(next->count, UINT32_MAX - box->count);
	return true;
}

/* With those that are forgotten. */
static size_t node_count(const struct lane *lane, size_t height)
{
	const struct lane_level *level =
		height < lane->levels.count ? &lane->levels.items[height] : NULL;

	return level ? level->forgotten + level->nodes.count : 0;
}

/* NULL if it is forgotten. */
static const struct lane_node *node_at(const struct lane *lane, size_t height, size_t place)
{
	const struct lane_level *level = &lane->levels.items[height];

	return place < level->forgotten ? NULL : &level->nodes.items[place - level->forgotten];
}

/* ---- Writing ---- */

static int64_t grain_of(const struct extent *extent)
{
	return (extent->end - extent->start) / GRAINS + 1;
}

/* Merges in place, and returns how many are left. */
static size_t merge_boxes(struct box *boxes, size_t count, int64_t grain)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (!kept || !box_absorb(&boxes[kept - 1], &boxes[i], grain))
			boxes[kept++] = boxes[i];
	return kept;
}

/* Stores the node's summary, and returns the node in its level; or NULL. */
static struct lane_node *add_node(struct lane *lane, struct spill_buffer *file, size_t height,
				  struct extent extent, struct box *boxes, size_t count)
{
	struct error *error = file->buffer.error;
	struct lane_level *level = array_at(&lane->levels, height, error);
	struct lane_node *node = level ? array_push(&level->nodes, error) : NULL;

	for (int64_t grain = grain_of(&extent); count > MAX_BOXES;
	     grain = saturating_add(grain, grain))
		count = merge_boxes(boxes, count, grain);
	if (node) {
		*node = (struct lane_node){ extent, spill_size(file), (uint32_t)count, 0 };
		spill_put(file, boxes, count * sizeof(*boxes));
	}
	return error->failed ? NULL : node;
}

/* Gives the level's last nodes a parent, if they are enough. */
static bool add_parent(struct lane *lane, struct spill_buffer *file, size_t height)
{
	const size_t past = node_count(lane, height);
	struct extent extent = { .start = INT64_MAX, .end = INT64_MIN };
	struct box boxes[FAN_OUT * MAX_BOXES] = { 0 };
	size_t count = 0;

	if (past % FAN_OUT)
		return false;
	for (size_t i = past - FAN_OUT; i < past; i++) {
		const struct lane_node *child = node_at(lane, height, i);

		if (!child)
			continue;
		if (!read_stored(file, child->offset, boxes + count,
				 child->box_count * sizeof(*boxes), file->buffer.error))
			return false;
		count += child->box_count;
		extent.start = MIN(extent.start, child->extent.start);
		extent.end = MAX(extent.end, child->extent.end);
	}
	return add_node(lane, file, height + 1, extent, boxes,
			merge_boxes(boxes, count, grain_of(&extent)));
}

static void seal_leaf(struct lane *lane, struct spill_buffer *file)
{
	const int64_t grain = grain_of(&lane->tail_extent);
	const uint8_t *at = lane->tail.items;
	struct box boxes[LEAF_ITEMS];
	struct item item = { 0 };
	struct lane_node *leaf;
	size_t count = 0;

	for (uint32_t i = 0; i < lane->tail_extent.count; i++) {
		struct box box;

		at = item_unpack(at, &item);
		box = box_of(lane, &item);
		if (!count || !box_absorb(&boxes[count - 1], &box, grain))
			boxes[count++] = box;
	}
	leaf = add_node(lane, file, 0, lane->tail_extent, boxes, count);
	if (leaf) {
		leaf->items_size = (uint32_t)lane->tail.count;
		spill_put(file, lane->tail.items, lane->tail.count);
		for (size_t height = 0;
		     !file->buffer.error->failed && add_parent(lane, file, height);)
			height++;
	}
	lane->tail.count = 0;
	lane->tail_extent.count = 0;
}

void lane_add(struct lane *lane, struct spill_buffer *file, const struct item *item)
{
	struct extent *extent = &lane->tail_extent;
	const uint8_t *end;

	if (!array_reserve(&lane->tail, lane->tail.count + item_packed_size_bound(item),
			   file->buffer.error))
		return;
	if (!extent->count) {
		*extent = (struct extent){ .start = item->start, .end = item->end };
		lane->last_end = 0;
	}
	end = item_pack(lane->tail.items + lane->tail.count, item, lane->last_end);
	lane->tail.count = (size_t)(end - lane->tail.items);
	lane->last_end = item->end;
	lane->end = lane->count++ ? MAX(lane->end, item->end) : item->end;

	extent->start = MIN(extent->start, item->start);
	extent->end = MAX(extent->end, item->end);
	extent->longest = MAX(extent->longest, item->end - item->start);
	extent->names |= label_bit(item->name);
	extent->has_text |= item->text.length != 0;
	if (++extent->count == LEAF_ITEMS || lane->tail.count >= LEAF_BYTES)
		seal_leaf(lane, file);
}

void lane_forget(struct lane *lane, int64_t time)
{
	for (size_t height = 0; height < lane->levels.count; height++) {
		struct lane_level *level = &lane->levels.items[height];
		struct lane_node *nodes = level->nodes.items;
		size_t old = 0;

		while (old < level->nodes.count && nodes[old].extent.end < time)
			old++;
		level->forgotten += old;
		level->nodes.count -= old;
		if (old)
			memmove(nodes, nodes + old, level->nodes.count * sizeof(*nodes));
	}
}

void lane_finish(struct lane *lane)
{
	for (size_t i = 0; i < lane->levels.count; i++)
		free(lane->levels.items[i].nodes.items);
	free(lane->levels.items);
	free(lane->tail.items);
}

/* ---- Cursors ---- */

/* The tail is the leaf after the last. The leaf must not be forgotten. */
static const struct extent *leaf_extent(const struct lane *lane, size_t leaf)
{
	return leaf < node_count(lane, 0) ? &node_at(lane, 0, leaf)->extent : &lane->tail_extent;
}

static bool enter_leaf(struct lane_cursor *cursor, size_t leaf)
{
	const struct lane *lane = cursor->lane;

	cursor->at = lane->tail.items;
	if (leaf < node_count(lane, 0)) {
		const struct lane_node *node = node_at(lane, 0, leaf);

		if (!array_reserve(&cursor->bytes, node->items_size, cursor->error) ||
		    !read_stored(cursor->file, node->offset + node->box_count * sizeof(struct box),
				 cursor->bytes.items, node->items_size, cursor->error))
			return false;
		cursor->at = cursor->bytes.items;
	}
	cursor->items_left = leaf_extent(lane, leaf)->count;
	cursor->position = (uint64_t)leaf * LEAF_ITEMS;
	cursor->item.end = 0;
	return cursor->items_left;
}

struct lane_cursor lane_cursor_open(const struct lane *lane, const struct spill_buffer *file,
				    int64_t from, int64_t to, struct error *error)
{
	return (struct lane_cursor){ from,	   to,		 .names = UINT64_MAX,
				     .lane = lane, .file = file, .error = error };
}

bool lane_cursor_next_leaf(struct lane_cursor *cursor)
{
	const size_t last = node_count(cursor->lane, 0);
	const size_t first = last ? cursor->lane->levels.items[0].forgotten : 0;

	while (first + cursor->leaves_taken <= last) {
		const size_t leaf = cursor->backwards ? last - cursor->leaves_taken
						      : first + cursor->leaves_taken;
		const struct extent *extent = leaf_extent(cursor->lane, leaf);

		cursor->leaves_taken++;
		if (extent->count && extent->start <= cursor->to && extent->end >= cursor->from &&
		    extent->longest >= cursor->shortest &&
		    (extent->names & cursor->names || (cursor->wants_text && extent->has_text)))
			return enter_leaf(cursor, leaf);
	}
	return false;
}

bool lane_cursor_seek(struct lane_cursor *cursor, uint64_t position)
{
	if (!enter_leaf(cursor, (size_t)((position - 1) / LEAF_ITEMS)))
		return false;
	for (; cursor->position < position; cursor->position++, cursor->items_left--)
		cursor->at = item_unpack(cursor->at, &cursor->item);
	return true;
}

void lane_cursor_close(struct lane_cursor *cursor)
{
	free(cursor->bytes.items);
}

/* ---- Views ---- */

struct view_walk {
	const struct lane_view *view;
	struct lane_cursor cursor;
	struct box box;		       /* that is growing; none if its count is 0 */
	struct box summary[MAX_BOXES]; /* of the node that is being read */
	struct item item;
	bool has_item; /* `box` is `item` */
};

static void flush_box(struct view_walk *walk)
{
	if (walk->box.count)
		walk->view->visit(walk->view->context, &walk->box,
				  walk->has_item ? &walk->item : NULL);
	walk->box.count = 0;
	walk->has_item = false;
}

static ALWAYS_INLINE void take_box(struct view_walk *walk, const struct box *box,
				   const struct item *item)
{
	if (walk->box.count && box_absorb(&walk->box, box, walk->view->step)) {
		walk->has_item = false;
		return;
	}
	flush_box(walk);
	walk->box = *box;
	walk->has_item = item;
	if (item)
		walk->item = *item;
}

static void view_leaf(struct view_walk *walk, size_t leaf)
{
	const struct lane_view *view = walk->view;
	struct lane_cursor *cursor = &walk->cursor;
	struct item item = { 0 };

	if (walk->has_item) /* whose texts lie in the leaf before */
		flush_box(walk);
	if (!enter_leaf(cursor, leaf))
		return;
	for (const uint8_t *at = cursor->at; cursor->items_left; cursor->items_left--) {
		at = item_unpack(at, &item);
		if (item.start <= view->to &&
		    (view->by_start ? item.start : item.end) >= view->from) {
			const struct box box = box_of(cursor->lane, &item);

			take_box(walk, &box, &item);
		}
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree */
static void view_node(struct view_walk *walk, size_t height, size_t place)
{
	const struct lane_node *node = node_at(walk->cursor.lane, height, place);
	const struct extent *extent = node ? &node->extent : NULL;
	const struct lane_view *view = walk->view;
	struct box *boxes = walk->summary;

	if (!extent || extent->start > view->to || extent->end < view->from)
		return;
	if (grain_of(extent) <= view->step && extent->start >= view->from &&
	    extent->end <= view->to) {
		if (read_stored(walk->cursor.file, node->offset, boxes,
				node->box_count * sizeof(*boxes), walk->cursor.error))
			for (uint32_t i = 0; i < node->box_count; i++)
				take_box(walk, &boxes[i], NULL);
	} else if (height == 0) {
		view_leaf(walk, place);
	} else {
		for (size_t i = 0; i < FAN_OUT; i++)
			view_node(walk, height - 1, place * FAN_OUT + i);
	}
}

void lane_view(const struct lane *lane, const struct spill_buffer *file,
	       const struct lane_view *view, struct error *error)
{
	struct view_walk walk = { .view = view,
				  .cursor = lane_cursor_open(lane, file, 0, 0, error) };

	/* At each level, the nodes that have no parent yet. */
	for (size_t height = lane->levels.count; height-- > 0;)
		for (size_t i = node_count(lane, height + 1) * FAN_OUT;
		     i < node_count(lane, height); i++)
			view_node(&walk, height, i);
	view_leaf(&walk, node_count(lane, 0));
	flush_box(&walk);
	if (lane->has_open && lane->open.start <= view->to && lane->open.end >= view->from) {
		const struct box box = box_of(lane, &lane->open);

		view->visit(view->context, &box, &lane->open);
	}
	lane_cursor_close(&walk.cursor);
}
