tests_run_tests_SOURCES += tests/libmarker/tracy/test_tracy.c

EXTRA_DIST += \
	tests/libmarker/tracy/programs/every_macro.c \
	tests/libmarker/tracy/programs/every_macro.cpp \
	tests/libmarker/tracy/programs/opengl.cpp \
	tests/libmarker/tracy/programs/vulkan.cpp
