/* Constants of trace-cmd's .dat container, shared by its writer and reader. */
#pragma once

#define DAT_MAGIC "\x17\x08\x44tracing"

/* How the format of an event of our own begins, for printf() with its name and id. */
#define EVENT_FORMAT_HEAD                                                              \
	"name: %s\nID: %d\nformat:\n"                                                  \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

/* Option ids. In version 7, a section has the id of the option that points to it. */
enum dat_option {
	DAT_OPTION_DONE = 0,
	DAT_OPTION_DATE = 1,
	DAT_OPTION_CPU_STATS = 2,
	DAT_OPTION_BUFFER = 3,
	DAT_OPTION_CLOCK = 4,
	DAT_OPTION_UNAME = 5,
	DAT_OPTION_OFFSET = 7,
	DAT_OPTION_CPU_COUNT = 8, /* early gpuvis files hold DAT_OPTION_TGIDS's text here */
	DAT_OPTION_TIME_SHIFT = 12,
	DAT_OPTION_TSC_TO_NS = 14,
	DAT_OPTION_HEADER_INFO = 16,
	DAT_OPTION_FTRACE_EVENTS = 17,
	DAT_OPTION_EVENT_FORMATS = 18,
	DAT_OPTION_KALLSYMS = 19,
	DAT_OPTION_PRINTK = 20,
	DAT_OPTION_CMDLINES = 21,
	DAT_OPTION_BUFFER_TEXT = 22,
	DAT_OPTION_TGIDS = 32,	     /* gpuvis's: lines of "tid tgid" */
	DAT_OPTION_PRIVATE = 0x746d, /* ours: format/private_option.h */
};
