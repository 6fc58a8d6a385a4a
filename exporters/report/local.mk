libcore_a_SOURCES += \
	exporters/report/annotations.c \
	exporters/report/crashes.c \
	exporters/report/diff.c \
	exporters/report/diff.h \
	exporters/report/facts.c \
	exporters/report/findings.c \
	exporters/report/findings.h \
	exporters/report/frames.c \
	exporters/report/frames.h \
	exporters/report/frames_causes.c \
	exporters/report/frames_comparison.c \
	exporters/report/frames_summary.c \
	exporters/report/graphics.c \
	exporters/report/profiles.c \
	exporters/report/resources.c \
	exporters/report/statistics.c \
	exporters/report/summary.c \
	exporters/report/summary.h \
	exporters/report/table.c \
	exporters/report/table.h \
	exporters/report/text.c \
	exporters/report/text.h
