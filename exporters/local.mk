libcore_a_SOURCES += \
	exporters/cells.c \
	exporters/cells.h \
	exporters/csv.c \
	exporters/csv.h \
	exporters/csv_tables.c \
	exporters/document.c \
	exporters/document.h \
	exporters/exporter.c \
	exporters/exporter.h \
	exporters/folded.c \
	exporters/json.c \
	exporters/json.h \
	exporters/json_gpu.c \
	exporters/json_scheduling.c \
	exporters/json_tracks.c \
	exporters/json_zones.c \
	exporters/section_facts.c \
	exporters/section_graphics.c \
	exporters/section_profiles.c \
	exporters/section_statistics.c \
	exporters/summary.c \
	exporters/summary.h \
	exporters/text.c \
	exporters/text.h
