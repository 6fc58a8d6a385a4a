tests_run_tests_SOURCES += tests/tracy/test_tracy.c

EXTRA_DIST += \
	tests/tracy/programs/every_macro.c \
	tests/tracy/programs/every_macro.cpp \
	tests/tracy/programs/opengl.cpp \
	tests/tracy/programs/vulkan.cpp
