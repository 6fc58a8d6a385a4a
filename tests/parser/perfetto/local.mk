PROTOGEN_FILES = tests/parser/perfetto/protogen.c tests/parser/perfetto/protogen.h

tests_run_tests_SOURCES += \
	$(PROTOGEN_FILES) \
	tests/parser/perfetto/perfetto.c \
	tests/parser/perfetto/perfetto.h \
	tests/parser/perfetto/test_perfetto_events.c \
	tests/parser/perfetto/test_perfetto_export.c \
	tests/parser/perfetto/test_perfetto_ftrace.c \
	tests/parser/perfetto/test_perfetto_packets.c
