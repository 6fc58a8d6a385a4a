tests_run_tests_SOURCES += \
	tests/docs/manual.c \
	tests/docs/manual.h \
	tests/docs/test_docs.c

EXTRA_DIST += tests/docs/run-example
