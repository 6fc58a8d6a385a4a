/*
 * tracemark_stacks.h: call stacks on zones, messages and allocations.
 * SPDX-License-Identifier: MIT
 *
 *	TRACEMARK_ZONE("load");
 *	TRACEMARK_ZONE_STACK();
 *	TRACEMARK_PRINTF_STACK("no texture %s", name);
 *
 * It unwinds as C++ exceptions do, so the program needs no frame pointers. The recorder finds
 * the names afterwards. On Windows these write no stack.
 */
#ifndef TRACEMARK_STACKS_H
#define TRACEMARK_STACKS_H

#include "tracemark_support.h"

/* Gives the thread's innermost open zone the stack from here. */
#define TRACEMARK_ZONE_STACK() TRACEMARK_STACK_FOR(TRACEMARK_STACK_OF_ZONE)

/* Gives it to the thread's next message or allocation. */
#define TRACEMARK_STACK() TRACEMARK_STACK_FOR(TRACEMARK_STACK_OF_NEXT)

/* A message with its stack: (format, ...). */
#define TRACEMARK_PRINTF_STACK(...) (TRACEMARK_STACK(), TRACEMARK_PRINTF(__VA_ARGS__))

/* How many of the innermost frames are kept, if they fit in one marker. */
#ifndef TRACEMARK_STACK_DEPTH
#define TRACEMARK_STACK_DEPTH 64
#endif

/* ---- That is the whole interface. ---- */

#if defined(TRACEMARK_DISABLE) || defined(_WIN32)
#define TRACEMARK_STACK_FOR(whom) ((void)0)
#else
/* The empty statement prevents a tail call, which would take the caller's frame away. */
#define TRACEMARK_STACK_FOR(whom)                      \
	TRACEMARK_DO(__extension__({                   \
		tracemark_write_stack(whom);           \
		__asm__ __volatile__("" ::: "memory"); \
	}))

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#pragma GCC diagnostic push
#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

/* What a marker has room for, in all and for the list of modules. */
#define TRACEMARK_STACK_BYTES 880
#define TRACEMARK_STACK_MODULE_BYTES 680

/* The start of dl_phdr_info. Strict C hides that, and these two functions. */
struct tracemark_object {
	ElfW(Addr) bias;
	const char *name;
	const ElfW(Phdr) * segments;
	ElfW(Half) segment_count;
};
extern int tracemark_each_object(int (*visit)(const struct tracemark_object *, size_t, void *),
				 void *context) __asm__("dl_iterate_phdr");
extern ssize_t tracemark_readlink(const char *path, char *target, size_t size) __asm__("readlink");

struct tracemark_stack {
	int depth; /* starts at -1, to leave our own frame out */
	uintptr_t addresses[TRACEMARK_STACK_DEPTH];
	char letters[TRACEMARK_STACK_DEPTH]; /* of each frame's module; 0 until it is found */
	char next_letter;
	size_t length;
	char modules[TRACEMARK_STACK_MODULE_BYTES];
};

static inline _Unwind_Reason_Code tracemark_add_frame(struct _Unwind_Context *frame, void *context)
{
	struct tracemark_stack *stack = (struct tracemark_stack *)context;
	int is_exact = 0;
	const uintptr_t address = _Unwind_GetIPInfo(frame, &is_exact);

	if (!address || stack->depth == TRACEMARK_STACK_DEPTH)
		return _URC_END_OF_STACK;
	if (stack->depth >= 0) {
		/* A return address may already belong to the next line. */
		stack->addresses[stack->depth] = address - !is_exact;
		stack->letters[stack->depth] = 0;
	}
	stack->depth++;
	return _URC_NO_REASON;
}

/* Writes it in hexadecimal, if this segment of notes has it. */
static inline void tracemark_find_build_id(const unsigned char *notes, size_t size,
					   size_t alignment, char digits[65])
{
	const size_t mask = (alignment == 8 ? 8 : 4) - 1;
	ElfW(Nhdr) note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));
		at = (at + sizeof(note) + note.n_namesz + mask) & ~mask;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && note.n_descsz <= 32 &&
		    at + note.n_descsz <= size && memcmp(notes + at - 4, "GNU", 4) == 0)
			for (size_t i = 0; i < 2 * (size_t)note.n_descsz; i++)
				digits[i] =
					"0123456789abcdef"[notes[at + i / 2] >> (i % 2 ? 0 : 4) &
							   15];
		at = (at + note.n_descsz + mask) & ~mask;
	}
}

/* Adds the line "BUILD_ID PATH". Returns whether it fitted. */
static inline int tracemark_add_module(struct tracemark_stack *stack,
				       const struct tracemark_object *object)
{
	static __thread char program[256];
	const size_t room = sizeof(stack->modules) - stack->length;
	const char *path = object->name && *object->name ? object->name : program;
	char build_id[65] = "", folder[256] = "";
	int length;

	for (const ElfW(Phdr) *segment = object->segments;
	     segment < object->segments + object->segment_count; segment++)
		if (segment->p_type == PT_NOTE) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			tracemark_find_build_id(
				(const unsigned char *)(object->bias + segment->p_vaddr),
				segment->p_memsz, segment->p_align, build_id);
	if (!*path && tracemark_readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		program[0] = '?';
	if (*path != '/' && strchr(path, '/') && !getcwd(folder, sizeof(folder)))
		folder[0] = '\0';
	length = snprintf(stack->modules + stack->length, room, "%s %s%s%.*s\n", build_id, folder,
			  *folder ? "/" : "", (int)strcspn(path, "\n"), path);
	if (length < 0 || (size_t)length >= room || stack->next_letter > 'Z') {
		stack->modules[stack->length] = '\0';
		return 0;
	}
	stack->length += (size_t)length;
	return 1;
}

/* Makes the addresses that lie in this object relative to it. Stops when all are done. */
static inline int tracemark_claim_frames(const struct tracemark_object *object, size_t size,
					 void *context)
{
	struct tracemark_stack *stack = (struct tracemark_stack *)context;
	char letter = 0;

	(void)size;
	for (const ElfW(Phdr) *segment = object->segments;
	     segment < object->segments + object->segment_count; segment++) {
		const uintptr_t start = object->bias + segment->p_vaddr;
		const int is_code = segment->p_type == PT_LOAD && segment->p_flags & PF_X;

		for (int i = 0; is_code && i < stack->depth; i++) {
			if (stack->letters[i] || stack->addresses[i] - start >= segment->p_memsz)
				continue;
			if (!letter && !tracemark_add_module(stack, object))
				return 0;
			if (!letter)
				letter = stack->next_letter++;
			stack->letters[i] = letter;
			stack->addresses[i] -= object->bias;
		}
	}
	return !memchr(stack->letters, 0, (size_t)stack->depth);
}

static __attribute__((noinline, unused)) void tracemark_write_stack(const char *whom)
{
	const int saved_errno = errno;
	struct tracemark_stack stack;
	char frames[TRACEMARK_STACK_BYTES] = "", *at = frames;

	stack.depth = -1;
	stack.next_letter = 'A';
	stack.length = 0;
	stack.modules[0] = '\0';
	_Unwind_Backtrace(tracemark_add_frame, &stack);
	if (stack.depth > 0)
		tracemark_each_object(tracemark_claim_frames, &stack);
	for (int i = 0; i < stack.depth && stack.letters[i]; i++) {
		int shift = 0;

		if ((size_t)(at - frames) + stack.length + 20 > sizeof(frames))
			break;
		*at++ = ' ';
		*at++ = stack.letters[i];
		*at++ = ':';
		while (stack.addresses[i] >> shift >> 4)
			shift += 4;
		for (; shift >= 0; shift -= 4)
			*at++ = "0123456789abcdef"[stack.addresses[i] >> shift & 15];
	}
	if (at != frames)
		TRACEMARK_TAG(stack.modules, "%c %s%s", TRACEMARK_TAG_STACK, whom, frames);
	errno = saved_errno;
}

#pragma GCC diagnostic pop

#endif /* a Linux program that is not TRACEMARK_DISABLE */
#endif /* TRACEMARK_STACKS_H */
