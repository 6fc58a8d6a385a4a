libcore_a_SOURCES += \
	exporters/json_frames.c \
	parser/analysis/frame_budget.c \
	parser/analysis/frame_budget.h \
	parser/analysis/frame_source.c \
	parser/analysis/frame_source.h \
	parser/analysis/frame_store.h \
	parser/analysis/frames.c \
	parser/analysis/frames.h
