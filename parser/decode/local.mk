libcore_a_SOURCES += \
	parser/decode/decoders.c \
	parser/decode/decoders.h \
	parser/decode/event.h \
	parser/decode/interrupts.c \
	parser/decode/marker_atrace.c \
	parser/decode/marker_batches.c \
	parser/decode/marker_batches.h \
	parser/decode/marker_calls.c \
	parser/decode/marker_gpu_zones.c \
	parser/decode/marker_gpuvis.c \
	parser/decode/marker_locks.c \
	parser/decode/marker_memory.c \
	parser/decode/marker_notes.c \
	parser/decode/marker_pipelines.c \
	parser/decode/marker_stacks.c \
	parser/decode/marker_steamvr.c \
	parser/decode/marker_tracemark.c \
	parser/decode/markers.c \
	parser/decode/markers.h \
	parser/decode/samples.c \
	parser/decode/sched.c \
	parser/decode/signals.c \
	parser/decode/stack_text.c \
	parser/decode/stack_text.h \
	parser/decode/stalls.c \
	parser/decode/tag_arguments.h \
	parser/decode/tasks.c
