libcore_a_SOURCES += \
	exporters/perfetto/annotations.c \
	exporters/perfetto/events.c \
	exporters/perfetto/frames.c \
	exporters/perfetto/graphics.c \
	exporters/perfetto/lanes.c \
	exporters/perfetto/output.c \
	exporters/perfetto/output.h \
	exporters/perfetto/perfetto.c \
	exporters/perfetto/proto.c \
	exporters/perfetto/proto.h \
	exporters/perfetto/recording.c \
	exporters/perfetto/resources.c \
	exporters/perfetto/samples.c \
	exporters/perfetto/scheduling.c \
	exporters/perfetto/tracks.c \
	exporters/perfetto/writer.h \
	exporters/perfetto/zones.c
