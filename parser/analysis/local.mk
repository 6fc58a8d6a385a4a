libcore_a_SOURCES += \
	parser/analysis/annotations.c \
	parser/analysis/annotations.h \
	parser/analysis/batches.c \
	parser/analysis/batches.h \
	parser/analysis/change.c \
	parser/analysis/change.h \
	parser/analysis/cpu_waits.c \
	parser/analysis/cpu_waits.h \
	parser/analysis/crashes.c \
	parser/analysis/crashes.h \
	parser/analysis/distribution.c \
	parser/analysis/distribution.h \
	parser/analysis/frame_budget.c \
	parser/analysis/frame_budget.h \
	parser/analysis/frame_source.c \
	parser/analysis/frame_source.h \
	parser/analysis/frame_store.h \
	parser/analysis/frames.c \
	parser/analysis/frames.h \
	parser/analysis/graphics.c \
	parser/analysis/graphics.h \
	parser/analysis/groups.c \
	parser/analysis/groups.h \
	parser/analysis/limit.c \
	parser/analysis/limit.h \
	parser/analysis/measures.c \
	parser/analysis/measures.h \
	parser/analysis/peers.c \
	parser/analysis/peers.h \
	parser/analysis/profile.c \
	parser/analysis/profile.h \
	parser/analysis/resources.c \
	parser/analysis/resources.h \
	parser/analysis/statistics.c \
	parser/analysis/statistics.h

include parser/analysis/verdicts/local.mk
