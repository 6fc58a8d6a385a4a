# `diff` and --fail-if.
libcore_a_SOURCES += \
	exporters/diff.c \
	exporters/diff.h \
	parser/analysis/batches.c \
	parser/analysis/batches.h \
	parser/analysis/change.c \
	parser/analysis/change.h \
	parser/analysis/cpu_waits.c \
	parser/analysis/cpu_waits.h \
	parser/analysis/limit.c \
	parser/analysis/limit.h \
	parser/analysis/measures.c \
	parser/analysis/measures.h \
	parser/analysis/peers.c \
	parser/analysis/peers.h

tracemark_SOURCES += \
	cli/diff.c \
	cli/fail_if.c \
	cli/fail_if.h \
	cli/summary.c \
	cli/summary.h
