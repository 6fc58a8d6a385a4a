# One line for each driver. NAME.c defines the set NAME_decoders.
gpu_drivers = \
	parser/gpu/drm_scheduler.c \
	parser/gpu/amdgpu.c \
	parser/gpu/amdgpu_memory.c \
	parser/gpu/i915.c \
	parser/gpu/i915_display.c \
	parser/gpu/i915_memory.c \
	parser/gpu/xe.c \
	parser/gpu/xe_memory.c \
	parser/gpu/msm.c \
	parser/gpu/v3d.c \
	parser/gpu/virtio_gpu.c

libcore_a_SOURCES += \
	$(gpu_drivers) \
	parser/gpu/contexts.c \
	parser/gpu/contexts.h \
	parser/gpu/crtcs.c \
	parser/gpu/crtcs.h \
	parser/gpu/fences.c \
	parser/gpu/flips.c \
	parser/gpu/flips.h \
	parser/gpu/frequency.c \
	parser/gpu/gpu.c \
	parser/gpu/gpu.h \
	parser/gpu/interrupt_names.c \
	parser/gpu/scheduled.c \
	parser/gpu/scheduled.h \
	parser/gpu/vblank.c \
	parser/gpu/vsync_counter.c

parser/gpu/drivers.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		echo '#define FOR_EACH_DRIVER(X) $(patsubst parser/gpu/%.c,X(%),$(gpu_drivers))' >$@
# Named through a variable, or automake would leave out its own rule for the object.
decoders_object = parser/decode/decoders.$(OBJEXT)
$(decoders_object): parser/gpu/drivers.h
CLEANFILES += parser/gpu/drivers.h
