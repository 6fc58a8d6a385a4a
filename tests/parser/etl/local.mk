ETLGEN_FILES = \
	tests/parser/etl/etlgen.c \
	tests/parser/etl/etlgen.h \
	tests/parser/etl/etlgen_events.c \
	tests/parser/etl/etlgen_xpress.c

tests_run_tests_SOURCES += \
	$(ETLGEN_FILES) \
	tests/parser/etl/etl.h \
	tests/parser/etl/test_etl_container.c \
	tests/parser/etl/test_etl_graphics.c \
	tests/parser/etl/test_etl_kernel.c \
	tests/parser/etl/test_etl_markers.c \
	tests/parser/etl/test_etl_real.c \
	tests/parser/etl/test_etl_symbols.c \
	tests/parser/etl/test_etl_verdicts.c \
	tests/parser/etl/test_windows_header.c

EXTRA_DIST += tests/parser/etl/fake_etw.c
