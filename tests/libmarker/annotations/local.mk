tests_run_tests_SOURCES += \
	tests/libmarker/annotations/annotated.h \
	tests/libmarker/annotations/test_annotations.c \
	tests/libmarker/annotations/test_crashes.c \
	tests/libmarker/annotations/test_host_facts.c \
	tests/libmarker/annotations/test_marked_stacks.c

check_PROGRAMS += tests/libmarker/annotations/programs/annotated
tests_libmarker_annotations_programs_annotated_SOURCES = tests/libmarker/annotations/programs/annotated.c
tests_libmarker_annotations_programs_annotated_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_libmarker_annotations_programs_annotated_CFLAGS = $(TEST_CFLAGS)
tests_libmarker_annotations_programs_annotated_LDADD =

EXTRA_DIST += tests/libmarker/annotations/programs/stacks.c
