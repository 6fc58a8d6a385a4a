/* Timestamp queries around each GL frame and debug group. The library of `--presents` has none. */
#pragma once

#include "presents/mark.h"

#ifdef PRESENTS_ONLY
#define gl_timing_before_swap(call) (void)0
#define gl_timing_after_swap() (void)0
#else
/* The thread's next draw may be the first of a job, which is usually a whole frame. Each draw tests
 * it. */
extern __thread bool gl_job_may_begin __attribute__((tls_model("initial-exec")));

void gl_timing_begin_job(void);
/* For a call that waits for the GPU, which then idles until the next draw. */
void gl_timing_end_job(void);
/* These bracket the outermost swap. The second reports what has ended, and never waits. */
void gl_timing_before_swap(const char *call);
void gl_timing_after_swap(void);

/* A negative length means that the name ends with a NUL. */
void gl_timing_push_label(const char *name, int32_t length);
void gl_timing_pop_label(void);

/* A new one may get its handle. NULL stands for all of the display's. */
void gl_timing_forget_context(const void *display, const void *handle);
#endif
