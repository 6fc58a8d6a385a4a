tests_run_tests_SOURCES += \
	tests/libmarker/test_harmless.c \
	tests/libmarker/test_header.c \
	tests/libmarker/test_library.c \
	tests/libmarker/test_mark.c

include tests/libmarker/annotations/local.mk
include tests/libmarker/optional/local.mk
include tests/libmarker/tracy/local.mk

EXTRA_DIST += tests/libmarker/programs/every_call.py
