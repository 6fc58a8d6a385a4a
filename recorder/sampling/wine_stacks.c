#include "recorder/sampling/wine_stacks.h"

#include <linux/bpf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "recorder/sampling/kernel_types.h"

/* A copy has the frame's address, the frame and its outer ones, and some of the Windows stack. */
#define OUTER_FRAMES 4
#define COPY_FRAME 8
#define COPY_PAGES (COPY_FRAME + (1 + OUTER_FRAMES) * WINE_FRAME_SIZE)
#define LARGEST_COPY (COPY_PAGES + WINE_MOST_PAGES * WINE_PAGE_SIZE)

/* Where the thread's TEB, which is at its GS base, points to the frame: up to Wine 10.0, and later.
 */
#define TEB_FRAME_OLD 0x328
#define TEB_FRAME_NEW 0x378
/* Wine's stacks for Unix code have a megabyte. A driver's own threads inherit the GS base. */
#define DEEPEST_UNIX_STACK (512 * 1024)
#define REGISTERS_SP 152 /* in struct pt_regs */

#define MOST_INSTRUCTIONS 192

struct cpu_copies {
	int output_fd;
	uint64_t id; /* perf's, for that event */
	uint32_t tid;
	size_t size;
	uint8_t bytes[LARGEST_COPY];
};

struct wine_stacks {
	int program_fd, outputs_fd, scratch_fd;
	uint32_t cpus;
	struct cpu_copies copies[];
};

/* ---- The program ---- */

enum label {
	LABEL_HAVE_FRAME,
	LABEL_SEND,
	LABEL_DONE,
};

/* The registers that last across calls. */
enum {
	CONTEXT = BPF_REG_6,
	TEB = BPF_REG_7,
	SIZE = BPF_REG_7, /* once the frame has been found */
	SP = BPF_REG_8,
	COPY = BPF_REG_9,
};

struct assembler {
	struct bpf_insn code[MOST_INSTRUCTIONS];
	uint32_t count;
};

static void emit(struct assembler *out, int opcode, int to, int from, int offset, int32_t value)
{
	out->code[out->count++] =
		(struct bpf_insn){ (uint8_t)opcode, (unsigned int)to & 15, (unsigned int)from & 15,
				   (int16_t)offset, value };
}

static void compute(struct assembler *out, int operation, int to, int32_t value)
{
	emit(out, BPF_ALU64 | operation | BPF_K, to, 0, 0, value);
}

static void set_sum(struct assembler *out, int to, int from, int32_t value)
{
	emit(out, BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0);
	if (value)
		compute(out, BPF_ADD, to, value);
}

static void load(struct assembler *out, int to, int from, int offset)
{
	emit(out, BPF_LDX | BPF_MEM | BPF_DW, to, from, offset, 0);
}

static void set_map(struct assembler *out, int to, int fd)
{
	emit(out, BPF_LD | BPF_DW, to, BPF_PSEUDO_MAP_FD, 0, fd);
	emit(out, 0, 0, 0, 0, 0);
}

static void call(struct assembler *out, enum bpf_func_id helper)
{
	emit(out, BPF_JMP | BPF_CALL, 0, 0, 0, (int32_t)helper);
}

/* Jumps go forward. Until its label is placed, one holds the label as a negative offset. */
static void jump_if(struct assembler *out, int left, int condition, int32_t right, enum label label)
{
	emit(out, BPF_JMP | condition, left, 0, -1 - (int)label, right);
}

static void place(struct assembler *out, enum label label)
{
	for (uint32_t i = 0; i < out->count; i++)
		if (BPF_CLASS(out->code[i].code) == BPF_JMP && out->code[i].off == -1 - (int)label)
			out->code[i].off = (int16_t)(out->count - i - 1);
}

/* From the address in register 3. Leaves 0 in register 0 if it could be read. */
static void copy_from_user(struct assembler *out, int32_t offset, int32_t size)
{
	set_sum(out, BPF_REG_1, COPY, offset);
	compute(out, BPF_MOV, BPF_REG_2, size);
	call(out, BPF_FUNC_probe_read_user);
}

static void emit_start(struct assembler *out, int scratch_fd, int gs_base)
{
	set_sum(out, CONTEXT, BPF_REG_1, 0);
	call(out, BPF_FUNC_get_current_task_btf);
	load(out, TEB, BPF_REG_0, gs_base);
	jump_if(out, TEB, BPF_JEQ, 0, LABEL_DONE);
	set_sum(out, BPF_REG_1, BPF_REG_0, 0);
	call(out, BPF_FUNC_task_pt_regs);
	load(out, SP, BPF_REG_0, REGISTERS_SP);
	emit(out, BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, 0, -4, 0);
	set_map(out, BPF_REG_1, scratch_fd);
	set_sum(out, BPF_REG_2, BPF_REG_10, -4);
	call(out, BPF_FUNC_map_lookup_elem);
	jump_if(out, BPF_REG_0, BPF_JEQ, 0, LABEL_DONE);
	set_sum(out, COPY, BPF_REG_0, 0);
}

/* Where the pointer has moved on, its old place holds a number that is no address. */
static void emit_frame(struct assembler *out)
{
	static const int32_t places[] = { TEB_FRAME_OLD, TEB_FRAME_NEW };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		set_sum(out, BPF_REG_3, TEB, places[i]);
		copy_from_user(out, 0, COPY_FRAME);
		load(out, BPF_REG_3, COPY, 0);
		copy_from_user(out, COPY_FRAME, WINE_FRAME_SIZE);
		jump_if(out, BPF_REG_0, BPF_JEQ, 0, LABEL_HAVE_FRAME);
	}
	jump_if(out, 0, BPF_JA, 0, LABEL_DONE);
	place(out, LABEL_HAVE_FRAME);
	for (int32_t at = COPY_FRAME; at + WINE_FRAME_SIZE < COPY_PAGES; at += WINE_FRAME_SIZE) {
		load(out, BPF_REG_3, COPY, at + WINE_FRAME_OUTER);
		copy_from_user(out, at + WINE_FRAME_SIZE, WINE_FRAME_SIZE); /* or else zeroes */
	}
	compute(out, BPF_MOV, SIZE, COPY_PAGES);
}

/* A thread that is in Windows code needs none: perf copies that stack itself. */
static void emit_pages(struct assembler *out, int32_t pages)
{
	load(out, BPF_REG_1, COPY, 0);
	compute(out, BPF_ADD, BPF_REG_1, WINE_FRAME_SIZE);
	emit(out, BPF_ALU64 | BPF_SUB | BPF_X, BPF_REG_1, SP, 0, 0);
	jump_if(out, BPF_REG_1, BPF_JGT, DEEPEST_UNIX_STACK, LABEL_SEND);
	load(out, SP, COPY, COPY_FRAME + WINE_FRAME_SP);
	compute(out, BPF_AND, SP, -WINE_PAGE_SIZE);
	for (int32_t i = 0; i < pages; i++) {
		set_sum(out, BPF_REG_3, SP, i * WINE_PAGE_SIZE);
		copy_from_user(out, COPY_PAGES + i * WINE_PAGE_SIZE, WINE_PAGE_SIZE);
		jump_if(out, BPF_REG_0, BPF_JNE, 0, LABEL_SEND);
		compute(out, BPF_ADD, SIZE, WINE_PAGE_SIZE);
	}
}

/* The result of 1 lets perf take its sample as usual. */
static void emit_end(struct assembler *out, int outputs_fd)
{
	place(out, LABEL_SEND);
	set_sum(out, BPF_REG_1, CONTEXT, 0);
	set_map(out, BPF_REG_2, outputs_fd);
	emit(out, BPF_ALU | BPF_MOV, BPF_REG_3, 0, 0, -1); /* BPF_F_CURRENT_CPU */
	set_sum(out, BPF_REG_4, COPY, 0);
	set_sum(out, BPF_REG_5, SIZE, 0);
	call(out, BPF_FUNC_perf_event_output);
	place(out, LABEL_DONE);
	compute(out, BPF_MOV, BPF_REG_0, 1);
	emit(out, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* ---- Loading it ---- */

static int bpf(enum bpf_cmd command, const union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof(*request));
}

static int create_map(enum bpf_map_type type, uint32_t value_size, uint32_t count)
{
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.map_type = type;
	request.key_size = sizeof(uint32_t);
	request.value_size = value_size;
	request.max_entries = count;
	return bpf(BPF_MAP_CREATE, &request);
}

static int load_program(const struct wine_stacks *stacks, uint32_t stack_bytes, struct error *error)
{
	static const char *const path[] = { "thread", "gsbase", NULL };
	const int64_t gs_base = kernel_member_offset("task_struct", path, error);
	struct assembler out = { .count = 0 };
	union bpf_attr request;

	if (gs_base < 0 || gs_base > INT16_MAX)
		return -1;
	emit_start(&out, stacks->scratch_fd, (int)gs_base);
	emit_frame(&out);
	emit_pages(&out, (int32_t)MIN(stack_bytes / WINE_PAGE_SIZE + 1, WINE_MOST_PAGES));
	emit_end(&out, stacks->outputs_fd);
	memset(&request, 0, sizeof(request));
	request.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	request.insns = (uintptr_t)out.code;
	request.insn_cnt = out.count;
	request.license =
		(uintptr_t) "Dual MIT/GPL"; /* which the kernel asks of these helpers' users */
	strcpy(request.prog_name, "tracemark_wine");
	return bpf(BPF_PROG_LOAD, &request);
}

/* The event counts nothing. It carries what the program sends while it runs on that CPU. */
static void open_output(struct wine_stacks *stacks, uint32_t cpu, const struct perf_ring *ring)
{
	static const struct sample_event output = { .name = "copies",
						    .type = PERF_TYPE_TRACEPOINT };
	struct perf_event_attr attributes = perf_attributes(&output, NULL, SCOPE_SYSTEM);
	struct cpu_copies *copies = &stacks->copies[cpu];
	union bpf_attr request;

	attributes.type = PERF_TYPE_SOFTWARE;
	attributes.config = PERF_COUNT_SW_BPF_OUTPUT;
	attributes.disabled = 0;
	copies->output_fd = perf_open(perf_system_call, &attributes, -1, (int)cpu);
	memset(&request, 0, sizeof(request));
	request.map_fd = (uint32_t)stacks->outputs_fd;
	request.key = (uintptr_t)&cpu;
	request.value = (uintptr_t)&copies->output_fd;
	if (ioctl(copies->output_fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 &&
	    ioctl(copies->output_fd, PERF_EVENT_IOC_ID, &copies->id) == 0)
		bpf(BPF_MAP_UPDATE_ELEM, &request);
}

struct wine_stacks *wine_stacks_create(const struct perf_ring *rings, uint32_t cpus,
				       uint32_t stack_bytes, struct error *error)
{
	struct wine_stacks *stacks =
		allocate(1, sizeof(*stacks) + cpus * sizeof(*stacks->copies), error);

	if (!stacks)
		return NULL;
	stacks->outputs_fd = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), cpus);
	stacks->scratch_fd = create_map(BPF_MAP_TYPE_PERCPU_ARRAY, LARGEST_COPY, 1);
	stacks->program_fd =
		stacks->scratch_fd >= 0 ? load_program(stacks, stack_bytes, error) : -1;
	for (; stacks->program_fd >= 0 && stacks->cpus < cpus; stacks->cpus++)
		open_output(stacks, stacks->cpus, &rings[stacks->cpus]);
	if (stacks->cpus && stacks->copies[0].id)
		return stacks;
	wine_stacks_destroy(stacks);
	return NULL;
}

void wine_stacks_destroy(struct wine_stacks *stacks)
{
	if (!stacks)
		return;
	for (uint32_t i = 0; i < stacks->cpus; i++)
		close_if_open(stacks->copies[i].output_fd);
	close_if_open(stacks->program_fd);
	close_if_open(stacks->outputs_fd);
	close_if_open(stacks->scratch_fd);
	free(stacks);
}

void wine_stacks_attach(const struct wine_stacks *stacks, int counter_fd)
{
	if (stacks)
		ioctl(counter_fd, PERF_EVENT_IOC_SET_BPF, stacks->program_fd);
}

/* ---- Its copies ---- */

bool wine_stacks_keep(struct wine_stacks *stacks, uint32_t cpu, const struct perf_record *record)
{
	struct cpu_copies *copies = stacks ? &stacks->copies[cpu] : NULL;
	struct cursor body = record->body;
	struct text copy;

	if (copies && record->type == PERF_RECORD_LOST) /* perhaps the kept copy's sample */
		copies->size = 0;
	if (!copies || record->type != PERF_RECORD_SAMPLE || cursor_u64(&body) != copies->id)
		return false;
	cursor_skip(&body, sizeof(uint64_t) + sizeof(uint32_t)); /* the instruction and process */
	copies->tid = cursor_u32(&body);
	cursor_skip(&body, sizeof(record->time));
	copy = cursor_text(&body, cursor_u32(&body));
	copies->size = MIN(copy.length, sizeof(copies->bytes));
	memcpy(copies->bytes, copy.data, copies->size);
	return true;
}

struct wine_call wine_stacks_take(struct wine_stacks *stacks, uint32_t cpu, uint32_t tid)
{
	struct cpu_copies *copies = stacks ? &stacks->copies[cpu] : NULL;
	struct wine_call call = { 0 };
	struct cursor copy;

	if (!copies || copies->tid != tid)
		return call;
	copy = cursor_over(copies->bytes, copies->size, false);
	copies->size = 0;
	call.frame.address = cursor_u64(&copy);
	call.frame.bytes = cursor_slice(&copy, WINE_FRAME_SIZE);
	call.outer = cursor_slice(&copy, (uint64_t)OUTER_FRAMES * WINE_FRAME_SIZE);
	call.stack.address =
		cursor_peek(&call.frame.bytes, WINE_FRAME_SP, 8) & ~(WINE_PAGE_SIZE - UINT64_C(1));
	call.stack.bytes = cursor_slice(&copy, copy.left - copy.left % WINE_PAGE_SIZE);
	return call;
}
