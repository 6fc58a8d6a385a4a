include_HEADERS += \
	libmarker/compat/gpuvis_trace_utils.h \
	libmarker/tracemark_calls.h \
	libmarker/tracemark_gpu.h \
	libmarker/tracemark_locks.h \
	libmarker/tracemark_memory.h \
	libmarker/tracemark_support.h \
	libmarker/tracemark_vulkan.h

# The tests build this one, so that the command needs no Vulkan.
EXTRA_DIST += libmarker/examples/vulkan.c
