libcore_a_SOURCES += \
	parser/wrapped/archive.c \
	parser/wrapped/deflated.c \
	parser/wrapped/foreign.c \
	parser/wrapped/foreign.h \
	parser/wrapped/search.c \
	parser/wrapped/search.h \
	parser/wrapped/systrace.c \
	parser/wrapped/utf16.c \
	parser/wrapped/wrapper.h
