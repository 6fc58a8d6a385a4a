# The libraries behind `record --presents` and `--graphics`, laid out in lib/tracemark as they will
# be installed. They run inside other programs, so they take neither CFLAGS nor sanitizers.

PRESENTS_CODE = presents/gl.c presents/layer_path.c presents/mark.c presents/vulkan.c
GRAPHICS_CODE = \
	$(PRESENTS_CODE) \
	presents/gl_calls.c \
	presents/gl_timing.c \
	presents/gpu_marks.c \
	presents/vulkan_calls.c \
	presents/vulkan_device.c \
	presents/vulkan_labels.c \
	presents/vulkan_queues.c \
	presents/vulkan_timer.c
PRESENTS_FILES = \
	$(GRAPHICS_CODE) \
	presents/gl.h \
	presents/gl_timing.h \
	presents/gpu_marks.h \
	presents/layer.json.in \
	presents/mark.h \
	presents/vulkan_device.h \
	presents/vulkan_graphics.h \
	presents/vulkan_labels.h \
	presents/vulkan_timer.h
EXTRA_DIST += $(PRESENTS_FILES)

PRESENTS_FOLDERS = native
if HAVE_M32
PRESENTS_FOLDERS += 32
endif

# Linked against no libc, its symbols have no versions, so it loads in an older container too.
PRESENTS_CC = $(CC) $(CPPFLAGS) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -U_FORTIFY_SOURCE \
	-I$(srcdir) -std=c11 -O2 -g -fPIC -fvisibility=hidden -fno-omit-frame-pointer \
	$(STRICT_WARNINGS) -shared -nodefaultlibs -Wl,-Bsymbolic
PRESENTS_LIBS = -Wl,--no-as-needed -l:libdl.so.2 -l:libpthread.so.0 -lc_nonshared -lgcc

# The links are what the dynamic linker may put for $PLATFORM.
lib/tracemark.stamp: $(PRESENTS_FILES) libmarker/tracemark.h
	$(AM_V_GEN)for folder in $(PRESENTS_FOLDERS); do for kind in presents graphics; do \
		manifests=lib/tracemark/$$kind/vulkan/implicit_layer.d && \
		$(MKDIR_P) lib/tracemark/$$folder $$manifests && \
		case $$kind in \
		presents) code="-DPRESENTS_ONLY $(PRESENTS_CODE:%=$(srcdir)/%)" ;; \
		graphics) code="$(GRAPHICS_CODE:%=$(srcdir)/%)" ;; \
		esac && \
		$(PRESENTS_CC) $$(test $$folder = native || echo -m32) \
			-o lib/tracemark/$$folder/libtracemark-$$kind.so $$code $(PRESENTS_LIBS) && \
		sed "s/@FOLDER""@/$$folder/; s/@KIND""@/$$kind/" $(srcdir)/presents/layer.json.in \
			>$$manifests/tracemark-$$folder.json || exit; \
	done; done
if HAVE_M32
	$(AM_V_at)for name in x86_64 haswell xeon_phi; do ln -sfn native lib/tracemark/$$name; done
	$(AM_V_at)for name in i386 i586 i686; do ln -sfn 32 lib/tracemark/$$name; done
endif
	$(AM_V_at)touch $@

EXTRA_tracemark_DEPENDENCIES = lib/tracemark.stamp
CLEANFILES += lib/tracemark.stamp

# The command finds them from its own place, so an installation can be moved.
presents_home = $(DESTDIR)$(bindir)/../lib

install-exec-local: lib/tracemark.stamp
	$(MKDIR_P) "$(DESTDIR)$(bindir)" "$(presents_home)"
	cp -RPf --remove-destination lib/tracemark "$(presents_home)"
	chmod -R a+rX,go-w "$(presents_home)/tracemark"

uninstall-local:
	rm -rf "$(presents_home)/tracemark"

clean-local:
	rm -rf lib/tracemark
