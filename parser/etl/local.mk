libcore_a_SOURCES += \
	parser/etl/activities.c \
	parser/etl/compact.c \
	parser/etl/compact.h \
	parser/etl/decoder.h \
	parser/etl/displays.c \
	parser/etl/dxgkrnl.h \
	parser/etl/fields.c \
	parser/etl/fields.h \
	parser/etl/file.c \
	parser/etl/file.h \
	parser/etl/gpu_jobs.c \
	parser/etl/images.c \
	parser/etl/images.h \
	parser/etl/markers.c \
	parser/etl/merge.c \
	parser/etl/merge.h \
	parser/etl/read.c \
	parser/etl/record.c \
	parser/etl/record.h \
	parser/etl/samples.c \
	parser/etl/switches.c \
	parser/etl/tasks.c \
	parser/etl/tracelogging.c \
	parser/etl/types.c \
	parser/etl/types.h \
	parser/etl/xpress.c \
	parser/etl/xpress.h
