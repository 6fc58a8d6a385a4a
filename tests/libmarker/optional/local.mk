tests_run_tests_SOURCES += \
	tests/libmarker/optional/test_optional_headers.c \
	tests/libmarker/optional/test_optional_live.c \
	tests/libmarker/optional/test_optional_rows.c

check_PROGRAMS += tests/libmarker/optional/programs/workload
tests_libmarker_optional_programs_workload_SOURCES = tests/libmarker/optional/programs/workload.c
tests_libmarker_optional_programs_workload_CPPFLAGS = $(MARKED_CPPFLAGS)
tests_libmarker_optional_programs_workload_LDADD = -ldl

EXTRA_DIST += \
	tests/libmarker/optional/programs/every_macro.c \
	tests/libmarker/optional/programs/gpuvis_user.c \
	tests/libmarker/optional/programs/lockables.cpp
