libcore_a_SOURCES += \
	parser/unpack/archive.c \
	parser/unpack/deflated.c \
	parser/unpack/encoding.c \
	parser/unpack/foreign.c \
	parser/unpack/foreign.h \
	parser/unpack/search.c \
	parser/unpack/search.h \
	parser/unpack/systrace.c \
	parser/unpack/wrapper.h
