/* How the preloaded library stands in for a function of GL, GLX or EGL. */
#pragma once

#include "presents/mark.h"

/*
 * A process may hold several functions of one name: libGL's, libGLX's, an overlay's, ANGLE's.
 * Each gets a wrapper that calls exactly it, so that those which call each other cannot loop.
 */
#define SLOTS 6
#define FOR_EACH_SLOT(X, ...) \
	X(0, __VA_ARGS__)     \
	X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__)

struct hook {
	const char *name;
	void *wrappers[SLOTS];
	void *targets[SLOTS];
	void *behind_symbol; /* the wrapper of what our own symbol hides */
};

/* From gl_calls.c; it ends with a NULL. */
extern struct hook *const gl_call_hooks[];

/* Sets the hook's `behind_symbol`, and returns it. */
void *gl_find_behind_symbol(struct hook *hook, const void *caller);
/* The function itself, from whichever of GL's libraries are loaded; or NULL. */
void *gl_find_in_libraries(const char *name);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */
#define DEFINE_WRAPPER(slot, name, type, parameters, arguments, body)                   \
	static type name##_##slot parameters                                            \
	{                                                                               \
		body(#name, ((name##_type *)LOAD(name##_hook.targets[slot]))arguments); \
	}
#define LIST_WRAPPER(slot, name) name##_##slot,
#define DEFINE_HOOK(function, type, shape, body)                                                   \
	typedef type function##_type shape##_PARAMETERS;                                           \
	static struct hook function##_hook;                                                        \
	FOR_EACH_SLOT(DEFINE_WRAPPER, function, type, shape##_PARAMETERS, shape##_ARGUMENTS, body) \
	static struct hook function##_hook = {                                                     \
		.name = #function, .wrappers = { FOR_EACH_SLOT(LIST_WRAPPER, function) }           \
	};
/* NOLINTEND(bugprone-macro-parentheses) */
#define LIST_HOOK(function, ...) &function##_hook,

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_SYMBOL(name, type, shape, body)                                                   \
	EXPORTED name##_type name;                                                               \
	type name shape##_PARAMETERS                                                             \
	{                                                                                        \
		name##_type *next = LOAD(name##_hook.behind_symbol);                             \
                                                                                                 \
		if (!next)                                                                       \
			next = gl_find_behind_symbol(&name##_hook, __builtin_return_address(0)); \
		return next ? next shape##_ARGUMENTS : (type)0;                                  \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
