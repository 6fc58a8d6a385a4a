libcore_a_SOURCES += \
	exporters/cells.c \
	exporters/cells.h \
	exporters/document.c \
	exporters/document.h \
	exporters/exporter.c \
	exporters/exporter.h \
	exporters/folded.c

include exporters/chrome/local.mk
include exporters/perfetto/local.mk
include exporters/report/local.mk
include exporters/tables/local.mk
