tracemark_SOURCES += \
	cli/cli.c \
	cli/cli.h \
	cli/commands.h \
	cli/control.c \
	cli/default_events.c \
	cli/default_events.h \
	cli/doctor.c \
	cli/export.c \
	cli/flight_request.c \
	cli/flight_request.h \
	cli/info.c \
	cli/main.c \
	cli/reading.c \
	cli/reading.h \
	cli/record.c \
	cli/record_request.c \
	cli/record_request.h \
	cli/recover.c \
	cli/report.c \
	cli/start.c \
	cli/symbolize.c \
	cli/watch.c \
	cli/watch.h
