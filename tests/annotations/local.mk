tests_run_tests_SOURCES += \
	tests/annotations/annotated.h \
	tests/annotations/test_annotations.c \
	tests/annotations/test_crashes.c \
	tests/annotations/test_host_facts.c \
	tests/annotations/test_marked_stacks.c

check_PROGRAMS += tests/annotations/programs/annotated
tests_annotations_programs_annotated_SOURCES = tests/annotations/programs/annotated.c
tests_annotations_programs_annotated_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_annotations_programs_annotated_CFLAGS = $(TEST_CFLAGS)
tests_annotations_programs_annotated_LDADD =

EXTRA_DIST += tests/annotations/programs/stacks.c
