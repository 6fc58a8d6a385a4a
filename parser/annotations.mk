# What programs attach to their markers, facts about the host, and deaths by a signal.
libcore_a_SOURCES += \
	common/marked_stack.c \
	common/marked_stack.h \
	common/marker_text.h \
	exporters/json_notes.c \
	exporters/section_annotations.c \
	exporters/section_crashes.c \
	parser/analysis/annotations.c \
	parser/analysis/annotations.h \
	parser/analysis/crashes.c \
	parser/analysis/crashes.h \
	parser/dat/recorded_facts.c \
	parser/dat/recorded_facts.h \
	parser/decode/marker_notes.c \
	parser/decode/marker_stacks.c \
	parser/decode/signals.c \
	parser/decode/stack_text.c \
	parser/decode/stack_text.h \
	recorder/host_facts.c \
	recorder/host_facts.h \
	recorder/marked_stacks.c \
	recorder/marked_stacks.h \
	recorder/marker_cost.c \
	recorder/marker_cost.h
include_HEADERS += libmarker/tracemark_stacks.h
