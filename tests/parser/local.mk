tests_run_tests_SOURCES += \
	tests/parser/test_damage.c \
	tests/parser/test_dat.c \
	tests/parser/test_displays.c \
	tests/parser/test_fibers.c \
	tests/parser/test_gpu.c \
	tests/parser/test_idle_states.c \
	tests/parser/test_limits.c \
	tests/parser/test_markers.c \
	tests/parser/test_real_traces.c \
	tests/parser/test_sched.c \
	tests/parser/test_text.c \
	tests/parser/test_unpack.c \
	tests/parser/test_zones.c

check_PROGRAMS += tests/parser/programs/fail_allocation.so
tests_parser_programs_fail_allocation_so_SOURCES = tests/parser/programs/fail_allocation.c
tests_parser_programs_fail_allocation_so_CFLAGS = -Wall -fPIC
tests_parser_programs_fail_allocation_so_LDFLAGS = -shared
tests_parser_programs_fail_allocation_so_LDADD = -ldl

include tests/parser/etl/local.mk
include tests/parser/perfetto/local.mk
