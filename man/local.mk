# The command prints its own part of its page, so a cross-build, which cannot run it, has none.
nodist_man_MANS =
if HAVE_LOWDOWN
nodist_man_MANS += man/tracemark.h.3
if !CROSS_COMPILING
nodist_man_MANS += man/tracemark.1
endif
endif

MAN_TOOLS = man/generate man/macros.awk man/page.awk
EXTRA_DIST += $(MAN_TOOLS) man/tracemark.1.md man/tracemark.h.3.md
CLEANFILES += $(nodist_man_MANS)

WRITE_MAN_PAGE = $(MKDIR_P) man && $(srcdir)/man/generate \
	$(LOWDOWN) $(VERSION) $(srcdir)/$@.md ./tracemark$(EXEEXT) >$@.tmp && mv $@.tmp $@

man/tracemark.1: man/tracemark.1.md $(MAN_TOOLS) tracemark$(EXEEXT)
	$(AM_V_GEN)$(WRITE_MAN_PAGE)

man/tracemark.h.3: man/tracemark.h.3.md $(MAN_TOOLS) $(include_HEADERS) docs/header.md \
		docs/optional-headers.md Makefile
	$(AM_V_GEN)$(WRITE_MAN_PAGE)
