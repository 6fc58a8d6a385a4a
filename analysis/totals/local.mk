libcore_a_SOURCES += \
	analysis/totals/annotations.c \
	analysis/totals/annotations.h \
	analysis/totals/crashes.c \
	analysis/totals/crashes.h \
	analysis/totals/functions.c \
	analysis/totals/functions.h \
	analysis/totals/graphics.c \
	analysis/totals/graphics.h \
	analysis/totals/groups.c \
	analysis/totals/groups.h \
	analysis/totals/profile.c \
	analysis/totals/profile.h \
	analysis/totals/resources.c \
	analysis/totals/resources.h \
	analysis/totals/statistics.c \
	analysis/totals/statistics.h \
	analysis/totals/zone_lengths.c \
	analysis/totals/zone_lengths.h
