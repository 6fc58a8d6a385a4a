libcore_a_SOURCES += \
	analysis/distribution.c \
	analysis/distribution.h

include analysis/compare/local.mk
include analysis/frames/local.mk
include analysis/live/local.mk
include analysis/totals/local.mk
include analysis/triggers/local.mk
