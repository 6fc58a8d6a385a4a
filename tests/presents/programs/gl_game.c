/*
 * A GL or GLES game without a window. It prints a hash of its last picture, and fails at any error.
 * Usage: gl_game gl|gles hitches|bench
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl32.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(condition) ((condition) ? (void)0 : exit(__LINE__ % 200 + 10))
#define SIDE 128
#define GL_TIMESTAMP 0x8e28
#define TEXTURE_SIDE 4096

static EGLDisplay display;
static EGLSurface surface;
static int is_es;

static void open_context(void)
{
	const EGLint wanted[] = { EGL_SURFACE_TYPE,
				  EGL_PBUFFER_BIT,
				  EGL_RENDERABLE_TYPE,
				  is_es ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT,
				  EGL_RED_SIZE,
				  8,
				  EGL_NONE };
	EGLContext context;
	EGLConfig config;

	display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
	CHECK(eglInitialize(display, NULL, NULL) &&
	      eglBindAPI(is_es ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
	CHECK(eglChooseConfig(display, wanted, &config, 1, &(EGLint){ 0 }));
	surface = eglCreatePbufferSurface(
		display, config, (EGLint[]){ EGL_WIDTH, SIDE, EGL_HEIGHT, SIDE, EGL_NONE });
	context = eglCreateContext(display, config, NULL,
				   (EGLint[]){ EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE });
	CHECK(eglMakeCurrent(display, surface, surface, context));
}

static void attach(GLuint program, GLenum kind, const char *const *parts, GLsizei count)
{
	const GLuint shader = glCreateShader(kind);

	glShaderSource(shader, count, parts, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
}

/* It is the slower to compile, the more steps it has. */
static GLuint make_program(int steps)
{
	const char *vertex = "#version 300 es\nvoid main() { gl_Position = "
			     "vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }";
	const char *fragment[256] = { "#version 300 es\nprecision highp float; uniform int rounds;"
				      "out vec4 color; void main() { vec4 x = gl_FragCoord;"
				      "for (int i = 0; i < rounds; i++) {" };
	const GLuint program = glCreateProgram();

	for (int i = 1; i <= steps; i++)
		fragment[i] = "x = sin(x.yzwx * 3.0) + 0.1;";
	fragment[steps + 1] = "} color = fract(x + gl_FragCoord / 99.0); }";
	attach(program, GL_VERTEX_SHADER, &vertex, 1);
	attach(program, GL_FRAGMENT_SHADER, fragment, steps + 2);
	glLinkProgram(program);
	return program;
}

static void pass(GLuint program, const char *name, int rounds)
{
	glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, name);
	glUseProgram(program);
	glUniform1i(glGetUniformLocation(program, "rounds"), rounds);
	glDrawArrays(GL_TRIANGLES, 0, 3);
	glPopDebugGroup();
}

/* Floats have to be converted, so that each of these takes long. */
static void upload(const float *texels)
{
	for (int i = 0; i < 2; i++)
		glTexImage2D(GL_TEXTURE_2D, 0, GL_R16F, TEXTURE_SIDE, TEXTURE_SIDE, 0, GL_RED,
			     GL_FLOAT, texels);
}

/* Frame 10 compiles, 15 uploads, and 20 has a long pass. It prints its own GPU times. */
static void play_hitches(void)
{
	void (*stamp)(GLuint, GLenum) =
		(void *)eglGetProcAddress(is_es ? "glQueryCounterEXT" : "glQueryCounter");
	void (*get)(GLuint, GLenum, uint64_t *) = (void *)eglGetProcAddress(
		is_es ? "glGetQueryObjectui64vEXT" : "glGetQueryObjectui64v");
	float *texels = calloc((size_t)TEXTURE_SIDE * TEXTURE_SIDE, sizeof(*texels));
	const GLuint program = make_program(1);
	GLuint queries[2];

	glGenQueries(2, queries);
	for (int frame = -1; frame < 30; frame++) {
		uint64_t ticks[2];

		if (frame == 10)
			pass(make_program(12), "water", 0);
		if (frame == 15)
			upload(texels);
		stamp(queries[0], GL_TIMESTAMP);
		glFlush();
		pass(program, "shadows", frame == 20 ? 1500 : 10);
		pass(program, "lighting", 60);
		stamp(queries[1], GL_TIMESTAMP);
		glFinish();
		for (int i = 0; i < 2; i++)
			get(queries[i], GL_QUERY_RESULT, &ticks[i]);
		if (frame >= 0)
			printf("gpu %" PRIu64 "\n", ticks[1] - ticks[0]);
		CHECK(eglSwapBuffers(display, surface) && glGetError() == GL_NO_ERROR);
	}
	free(texels);
}

static double cpu_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Prints the thread's CPU time for each frame of ten flushes and 2,000 empty draws. */
static void play_bench(void)
{
	glUseProgram(make_program(1));
	for (int frame = 0; frame < 300; frame++) {
		const double before = cpu_us();

		glClear(GL_COLOR_BUFFER_BIT);
		for (int draw = 1; draw <= 2000; draw++) {
			glDrawArrays(GL_TRIANGLES, 0, 0);
			if (draw % 200 == 0)
				glFlush();
		}
		CHECK(eglSwapBuffers(display, surface));
		glFinish();
		printf("cpu %.1f\n", cpu_us() - before);
	}
}

int main(int argc, char **argv)
{
	static uint32_t pixels[SIDE * SIDE];
	uint32_t hash = 0;

	CHECK(argc == 3);
	is_es = strcmp(argv[1], "gles") == 0;
	open_context();
	if (strcmp(argv[2], "hitches") == 0)
		play_hitches();
	else
		play_bench();
	glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
	CHECK(glGetError() == GL_NO_ERROR);
	for (int i = 0; i < SIDE * SIDE; i++)
		hash = hash * 31 + pixels[i];
	printf("picture %08" PRIx32 "\n", hash);
	return !eglTerminate(display);
}
