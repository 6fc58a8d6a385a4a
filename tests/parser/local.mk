tests_run_tests_SOURCES += \
	tests/parser/*.[ch]
