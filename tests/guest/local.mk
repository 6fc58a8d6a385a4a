# The tests that boot other kernels are no part of `make check`. See docs/guests.md.
KERNELS = 6.1 6.12

EXTRA_DIST += tests/guest/check tests/guest/init tests/guest/module tests/guest/record \
	tests/guest/record-faults tests/guest/record-samples tests/guest/record-sudo
EXTRA_PROGRAMS += tests/guest/profiled tests/guest/run-tests tests/guest/workload

tests_guest_workload_SOURCES = \
	tests/guest/screen.c \
	tests/guest/screen.h \
	tests/guest/workload.c \
	tests/guest/workload.h
# The example recording names the zones' file, which must not show where it was built.
tests_guest_workload_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/libmarker \
	-fmacro-prefix-map=$(srcdir)/=
tests_guest_workload_LDADD =

tests_guest_profiled_SOURCES = tests/symbols/programs/workload.c
tests_guest_profiled_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/libmarker
tests_guest_profiled_LDADD = -ldl

EXTRA_DIST += tests/guest/record-hitches
EXTRA_PROGRAMS += tests/guest/hitches
tests_guest_hitches_SOURCES = tests/guest/hitches.c tests/guest/hitches.h
tests_guest_hitches_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/libmarker
tests_guest_hitches_LDADD =

tests_guest_run_tests_CPPFLAGS = $(tests_run_tests_CPPFLAGS)
tests_guest_run_tests_CFLAGS = $(TEST_CFLAGS)
tests_guest_run_tests_LDADD = $(tests_run_tests_LDADD)
tests_guest_run_tests_SHORTNAME = g
tests_guest_run_tests_SOURCES = \
	tests/guest/results.c \
	tests/guest/results.h \
	tests/guest/test_faults.c \
	tests/guest/test_graphics.c \
	tests/guest/test_recording.c \
	tests/guest/test_samples.c \
	tests/guest/test_sudo.c \
	tests/guest/test_text.c \
	tests/guest/test_verdicts.c \
	tests/support/main.c \
	tests/support/table.c \
	tests/support/test.c

.PHONY: check-guests example-recording clean-guest-results
check-guests example-recording: tests/guest/hitches$(EXEEXT) tests/guest/profiled$(EXEEXT) tests/recorder/programs/hitches$(EXEEXT)
check-guests: all tests/guest/workload$(EXEEXT) tests/guest/run-tests$(EXEEXT)
	@$(srcdir)/tests/guest/check . $(KERNELS)

example-recording: tracemark$(EXEEXT) tests/guest/workload$(EXEEXT)
	$(srcdir)/scripts/guest -s $(srcdir)/libmarker/examples \
		$(abs_srcdir)/tests/guest/record $(abs_builddir) example

clean-local: clean-guest-results
clean-guest-results:
	rm -rf tests/guest/results
