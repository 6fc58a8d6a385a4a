ETLGEN_FILES = \
	tests/etl/etlgen.c \
	tests/etl/etlgen.h \
	tests/etl/etlgen_events.c \
	tests/etl/etlgen_xpress.c

tests_run_tests_SOURCES += \
	$(ETLGEN_FILES) \
	tests/etl/etl.h \
	tests/etl/test_etl_container.c \
	tests/etl/test_etl_graphics.c \
	tests/etl/test_etl_kernel.c \
	tests/etl/test_etl_markers.c \
	tests/etl/test_etl_real.c \
	tests/etl/test_etl_verdicts.c \
	tests/etl/test_windows_header.c

EXTRA_DIST += tests/etl/fake_etw.c
