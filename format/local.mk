libcore_a_SOURCES += \
	format/batch.c \
	format/batch.h \
	format/dat_head.c \
	format/dat_head.h \
	format/dat_layout.h \
	format/dat_writer.c \
	format/dat_writer.h \
	format/event_formats.c \
	format/event_formats.h \
	format/field.h \
	format/layout.c \
	format/layout.h \
	format/limits.h \
	format/machine_counter.h \
	format/marked_stack.c \
	format/marked_stack.h \
	format/marker_text.h \
	format/omission.c \
	format/omission.h \
	format/page_stream.h \
	format/private_option.h \
	format/process_fate.h \
	format/ring_page.h \
	format/stack_tables.c \
	format/stack_tables.h \
	format/thread_identity.h \
	format/trigger.h
