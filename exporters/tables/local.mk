libcore_a_SOURCES += \
	exporters/tables/csv.c \
	exporters/tables/csv.h \
	exporters/tables/members.c \
	exporters/tables/members.h \
	exporters/tables/tables.c \
	exporters/tables/tables.h
