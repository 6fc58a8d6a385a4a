tests_run_tests_SOURCES += \
	tests/install/test_completion.c \
	tests/install/test_help.c \
	tests/install/test_install.c

EXTRA_DIST += \
	tests/install/check-installed \
	tests/install/check-parser \
	tests/install/in-debian \
	tests/install/press-tab

.PHONY: check-parser
check-parser: tracemark$(EXEEXT) tests/run-tests$(EXEEXT)
	@$(srcdir)/tests/install/check-parser
