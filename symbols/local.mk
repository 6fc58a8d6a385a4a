libcore_a_SOURCES += \
	symbols/binary.c \
	symbols/binary.h \
	symbols/debug_files.c \
	symbols/debug_files.h \
	symbols/demangle.c \
	symbols/demangle.h \
	symbols/elf_names.c \
	symbols/elf_names.h \
	symbols/files.c \
	symbols/files.h \
	symbols/kernel.c \
	symbols/kernel.h \
	symbols/lookup.c \
	symbols/lookup.h \
	symbols/plt.c \
	symbols/plt.h \
	symbols/processes.c \
	symbols/processes.h \
	symbols/resolve.c \
	symbols/resolve.h \
	symbols/scopes.c \
	symbols/scopes.h \
	symbols/stacks.c \
	symbols/stacks.h \
	symbols/unwind.c \
	symbols/unwind.h
