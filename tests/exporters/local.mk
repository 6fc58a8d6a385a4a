tests_run_tests_SOURCES += \
	tests/exporters/test_outputs.c \
	tests/exporters/test_passes.c \
	tests/exporters/test_terminal.c
