/* Every macro of TracyOpenGL.hpp, in a context without a window. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/gl.h>

#include <tracy/TracyOpenGL.hpp>

static void add_zones()
{
	TracyGpuZone("outer");
	TracyGpuNamedZone(off, "off", false);
	{
		TracyGpuZoneC("inner", 0x111111);
	}
	{
		TracyGpuZoneS("inner", 8);
	}
	{
		TracyGpuZoneCS("inner", 0x111111, 8);
	}
	TracyGpuNamedZoneC(a, "inner", 0x111111, true);
	TracyGpuNamedZoneS(b, "inner", 8, true);
	TracyGpuNamedZoneCS(c, "inner", 0x111111, 8, true);
	TracyGpuZoneTransient(d, "inner", true);
	TracyGpuZoneTransientS(e, "inner", 8, true);
}

int main()
{
	EGLDisplay display = eglGetDisplay(EGL_DEFAULT_DISPLAY);

	if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API) ||
	    !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE,
			    eglCreateContext(display, nullptr, EGL_NO_CONTEXT, nullptr)))
		return 1;
	TracyGpuContext;
	TracyGpuContextName("gl", 2);
	for (int frame = 0; frame < 3; frame++) {
		add_zones();
		glFinish();
		TracyGpuCollect;
	}
	return glGetError() != GL_NO_ERROR;
}
