libcore_a_SOURCES += \
	exporters/tables/csv.c \
	exporters/tables/csv.h \
	exporters/tables/frames.c \
	exporters/tables/tables.c
