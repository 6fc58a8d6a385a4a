tests_run_tests_SOURCES += \
	tests/install/speedscope.h \
	tests/install/test_completion.c \
	tests/install/test_help.c \
	tests/install/test_install.c \
	tests/install/test_speedscope.c

EXTRA_DIST += \
	tests/install/check-installed \
	tests/install/check-parser \
	tests/install/in-debian \
	tests/install/press-tab \
	tests/install/speedscope.js

.PHONY: check-parser
check-parser: tracemark$(EXEEXT) tests/run-tests$(EXEEXT) \
		tests/parser/programs/fail_allocation.so$(EXEEXT)
	@$(srcdir)/tests/install/check-parser
