/* The calls of GL and GLES that become zones, or that timing must know of. */
#include "presents/gl.h"
#include "presents/gl_timing.h"
#include "presents/gpu_marks.h"

/* A game may update a few uniforms for each draw, and a zone would cost more than that does. */
#define LARGE_UPLOAD (64 * 1024)

/*
 * None of these calls takes a float, so passing on enough words passes on their arguments, and one
 * word their result. Too many do no harm. A timeout takes two words on a 32-bit machine, and the
 * twins from GL_EXT_direct_state_access take a target too.
 */
typedef uintptr_t word;

#define WORDS_1_PARAMETERS (word a)
#define WORDS_1_ARGUMENTS (a)
#define WORDS_2_PARAMETERS (word a, word b)
#define WORDS_2_ARGUMENTS (a, b)
#define WORDS_3_PARAMETERS (word a, word b, word c)
#define WORDS_3_ARGUMENTS (a, b, c)
#define WORDS_4_PARAMETERS (word a, word b, word c, word d)
#define WORDS_4_ARGUMENTS (a, b, c, d)
#define WORDS_5_PARAMETERS (word a, word b, word c, word d, word e)
#define WORDS_5_ARGUMENTS (a, b, c, d, e)
#define WORDS_6_PARAMETERS (word a, word b, word c, word d, word e, word f)
#define WORDS_6_ARGUMENTS (a, b, c, d, e, f)
#define WORDS_7_PARAMETERS (word a, word b, word c, word d, word e, word f, word g)
#define WORDS_7_ARGUMENTS (a, b, c, d, e, f, g)
#define WORDS_8_PARAMETERS (word a, word b, word c, word d, word e, word f, word g, word h)
#define WORDS_8_ARGUMENTS (a, b, c, d, e, f, g, h)
#define WORDS_9_PARAMETERS (word a, word b, word c, word d, word e, word f, word g, word h, word i)
#define WORDS_9_ARGUMENTS (a, b, c, d, e, f, g, h, i)
#define WORDS_10_PARAMETERS \
	(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j)
#define WORDS_10_ARGUMENTS (a, b, c, d, e, f, g, h, i, j)
#define WORDS_11_PARAMETERS \
	(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k)
#define WORDS_11_ARGUMENTS (a, b, c, d, e, f, g, h, i, j, k)
#define WORDS_12_PARAMETERS                                                                      \
	(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, \
	 word l)
#define WORDS_12_ARGUMENTS (a, b, c, d, e, f, g, h, i, j, k, l)

#define ALWAYS(name, call) \
	MARK_CALL(name);   \
	return call
#define IF_SLOW(name, call)      \
	MARK_CALL_IF_SLOW(name); \
	return call
#define ALWAYS_IF(condition, name, call) \
	if (condition) {                 \
		ALWAYS(name, call);      \
	}                                \
	IF_SLOW(name, call)
#define FINISH(name, call)   \
	gl_timing_end_job(); \
	ALWAYS(name, call)
#define IF_LARGE(name, call) ALWAYS_IF(b >= LARGE_UPLOAD, name, call)
#define IF_PART_LARGE(name, call) ALWAYS_IF(c >= LARGE_UPLOAD, name, call)
/* Without a timeout, it only polls. */
#define WAIT(name, call) ALWAYS_IF(c, name, call)
#define DRAW(name, call)                           \
	if (__builtin_expect(gl_job_may_begin, 0)) \
		gl_timing_begin_job();             \
	IF_SLOW(name, call)
#define AFTER(action, call) \
	action;             \
	return call
/* NOLINTBEGIN(performance-no-int-to-ptr) */
#define PUSH_LABEL(name, call) AFTER(gl_timing_push_label((const char *)d, (int32_t)c), call)
#define POP_LABEL(name, call) AFTER(gl_timing_pop_label(), call)
#define SWITCH(name, call) AFTER(gl_job_may_begin = true, call)
#define DESTROY(name, call) AFTER(gl_timing_forget_context(NULL, (const void *)b), call)
#define TERMINATE(name, call) AFTER(gl_timing_forget_context((const void *)a, NULL), call)

/* A name also stands for its twins from extensions, such as glPushDebugGroupKHR. */
#define FOR_EACH_CALL(X)                                                      \
	X(glCompileShader, word, WORDS_1, ALWAYS)                             \
	X(glLinkProgram, word, WORDS_1, ALWAYS)                               \
	X(glProgramBinary, word, WORDS_4, ALWAYS)                             \
	X(glShaderBinary, word, WORDS_5, ALWAYS)                              \
	X(glSpecializeShader, word, WORDS_5, ALWAYS)                          \
	X(glCreateShaderProgramv, word, WORDS_3, ALWAYS)                      \
	X(glTexImage1D, word, WORDS_8, ALWAYS)                                \
	X(glTexImage2D, word, WORDS_9, ALWAYS)                                \
	X(glTexImage3D, word, WORDS_10, ALWAYS)                               \
	X(glTexSubImage1D, word, WORDS_7, ALWAYS)                             \
	X(glTexSubImage2D, word, WORDS_9, ALWAYS)                             \
	X(glTexSubImage3D, word, WORDS_11, ALWAYS)                            \
	X(glTextureSubImage2D, word, WORDS_10, ALWAYS)                        \
	X(glTextureSubImage3D, word, WORDS_12, ALWAYS)                        \
	X(glCompressedTexImage2D, word, WORDS_8, ALWAYS)                      \
	X(glCompressedTexImage3D, word, WORDS_9, ALWAYS)                      \
	X(glCompressedTexSubImage2D, word, WORDS_9, ALWAYS)                   \
	X(glCompressedTexSubImage3D, word, WORDS_11, ALWAYS)                  \
	X(glCompressedTextureSubImage2D, word, WORDS_10, ALWAYS)              \
	X(glCompressedTextureSubImage3D, word, WORDS_12, ALWAYS)              \
	X(glTexStorage2D, word, WORDS_5, ALWAYS)                              \
	X(glTexStorage3D, word, WORDS_6, ALWAYS)                              \
	X(glTextureStorage2D, word, WORDS_6, ALWAYS)                          \
	X(glTextureStorage3D, word, WORDS_7, ALWAYS)                          \
	X(glGenerateMipmap, word, WORDS_1, ALWAYS)                            \
	X(glGenerateTextureMipmap, word, WORDS_2, ALWAYS)                     \
	X(glReadPixels, word, WORDS_7, FINISH)                                \
	X(glReadnPixels, word, WORDS_8, ALWAYS)                               \
	X(glGetTexImage, word, WORDS_5, ALWAYS)                               \
	X(glGetTextureImage, word, WORDS_6, ALWAYS)                           \
	X(glGetTextureSubImage, word, WORDS_12, ALWAYS)                       \
	X(glGetBufferSubData, word, WORDS_4, ALWAYS)                          \
	X(glGetNamedBufferSubData, word, WORDS_4, ALWAYS)                     \
	X(glFinish, word, WORDS_1, FINISH)                                    \
	X(glBufferData, word, WORDS_4, IF_LARGE)                              \
	X(glBufferStorage, word, WORDS_4, IF_LARGE)                           \
	X(glNamedBufferData, word, WORDS_4, IF_LARGE)                         \
	X(glNamedBufferStorage, word, WORDS_4, IF_LARGE)                      \
	X(glBufferSubData, word, WORDS_4, IF_PART_LARGE)                      \
	X(glNamedBufferSubData, word, WORDS_4, IF_PART_LARGE)                 \
	X(glClientWaitSync, word, WORDS_4, WAIT)                              \
	X(glFlush, word, WORDS_1, IF_SLOW)                                    \
	X(glUseProgram, word, WORDS_1, IF_SLOW)                               \
	X(glGetProgramiv, word, WORDS_3, IF_SLOW)                             \
	X(glGetShaderiv, word, WORDS_3, IF_SLOW)                              \
	X(glMapBuffer, word, WORDS_2, IF_SLOW)                                \
	X(glMapBufferRange, word, WORDS_4, IF_SLOW)                           \
	X(glMapNamedBufferRange, word, WORDS_4, IF_SLOW)                      \
	X(glUnmapBuffer, word, WORDS_1, IF_SLOW)                              \
	X(glGetQueryObjectiv, word, WORDS_3, IF_SLOW)                         \
	X(glGetQueryObjectuiv, word, WORDS_3, IF_SLOW)                        \
	X(glGetQueryObjecti64v, word, WORDS_3, IF_SLOW)                       \
	X(glGetQueryObjectui64v, word, WORDS_3, IF_SLOW)                      \
	X(glEnd, word, WORDS_1, IF_SLOW)                                      \
	X(eglClientWaitSync, word, WORDS_6, IF_SLOW)                          \
	X(glClear, word, WORDS_1, DRAW)                                       \
	X(glClearBufferfv, word, WORDS_3, DRAW)                               \
	X(glBlitFramebuffer, word, WORDS_10, DRAW)                            \
	X(glBegin, word, WORDS_1, DRAW)                                       \
	X(glCallList, word, WORDS_1, DRAW)                                    \
	X(glDispatchCompute, word, WORDS_3, DRAW)                             \
	X(glDispatchComputeIndirect, word, WORDS_1, DRAW)                     \
	X(glDrawArrays, word, WORDS_3, DRAW)                                  \
	X(glDrawArraysInstanced, word, WORDS_4, DRAW)                         \
	X(glDrawArraysInstancedBaseInstance, word, WORDS_5, DRAW)             \
	X(glDrawArraysIndirect, word, WORDS_2, DRAW)                          \
	X(glDrawElements, word, WORDS_4, DRAW)                                \
	X(glDrawElementsBaseVertex, word, WORDS_5, DRAW)                      \
	X(glDrawElementsInstanced, word, WORDS_5, DRAW)                       \
	X(glDrawElementsInstancedBaseVertex, word, WORDS_6, DRAW)             \
	X(glDrawElementsInstancedBaseVertexBaseInstance, word, WORDS_7, DRAW) \
	X(glDrawElementsIndirect, word, WORDS_3, DRAW)                        \
	X(glDrawRangeElements, word, WORDS_6, DRAW)                           \
	X(glDrawRangeElementsBaseVertex, word, WORDS_7, DRAW)                 \
	X(glMultiDrawArrays, word, WORDS_4, DRAW)                             \
	X(glMultiDrawArraysIndirect, word, WORDS_4, DRAW)                     \
	X(glMultiDrawElements, word, WORDS_5, DRAW)                           \
	X(glMultiDrawElementsBaseVertex, word, WORDS_6, DRAW)                 \
	X(glMultiDrawElementsIndirect, word, WORDS_5, DRAW)                   \
	X(glPushDebugGroup, word, WORDS_4, PUSH_LABEL)                        \
	X(glPopDebugGroup, word, WORDS_1, POP_LABEL)                          \
	X(glXMakeCurrent, word, WORDS_3, SWITCH)                              \
	X(glXMakeContextCurrent, word, WORDS_4, SWITCH)                       \
	X(eglMakeCurrent, word, WORDS_4, SWITCH)                              \
	X(glXDestroyContext, word, WORDS_2, DESTROY)                          \
	X(eglDestroyContext, word, WORDS_2, DESTROY)                          \
	X(eglTerminate, word, WORDS_1, TERMINATE)

FOR_EACH_CALL(DEFINE_HOOK)
FOR_EACH_CALL(DEFINE_SYMBOL)
/* NOLINTEND(performance-no-int-to-ptr) */

struct hook *const gl_call_hooks[] = { FOR_EACH_CALL(LIST_HOOK) NULL };
