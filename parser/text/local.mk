libcore_a_SOURCES += \
	parser/text/fields.c \
	parser/text/fields.h \
	parser/text/line.c \
	parser/text/line.h \
	parser/text/line_ends.h \
	parser/text/process_dump.c \
	parser/text/process_dump.h \
	parser/text/read.c \
	parser/text/scan.c \
	parser/text/scan.h
