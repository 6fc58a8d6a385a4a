libcore_a_SOURCES += \
	analysis/compare/batch_means.c \
	analysis/compare/batch_means.h \
	analysis/compare/change.c \
	analysis/compare/change.h \
	analysis/compare/cpu_waits.c \
	analysis/compare/cpu_waits.h \
	analysis/compare/fail_rules.c \
	analysis/compare/fail_rules.h \
	analysis/compare/machine_pace.c \
	analysis/compare/machine_pace.h \
	analysis/compare/measures.c \
	analysis/compare/measures.h \
	analysis/compare/tallies.c \
	analysis/compare/tallies.h
