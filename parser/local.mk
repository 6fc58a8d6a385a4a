libcore_a_SOURCES += \
	parser/input.c \
	parser/input.h \
	parser/model.c \
	parser/model.h \
	parser/progress.h \
	parser/trace.c \
	parser/trace.h

include parser/dat/local.mk
include parser/decode/local.mk
include parser/etl/local.mk
include parser/gpu/local.mk
include parser/perfetto/local.mk
include parser/text/local.mk
include parser/timeline/local.mk
include parser/unpack/local.mk
