tracemark_SOURCES += \
	cli/cli.c \
	cli/cli.h \
	cli/commands.h \
	cli/main.c
