# The command's page comes from its help texts, so a cross-build, which cannot run it, has none.
nodist_man_MANS = man/tracemark.h.3
if !CROSS_COMPILING
nodist_man_MANS += man/tracemark.1
endif

MAN_TOOLS = man/generate man/help.awk man/macros.awk man/markdown.awk man/roff.awk
EXTRA_DIST += $(MAN_TOOLS) man/tracemark.1.in man/tracemark.h.3.in
CLEANFILES += $(nodist_man_MANS)

WRITE_MAN_PAGE = $(MKDIR_P) man && \
	$(srcdir)/man/generate $(VERSION) $(srcdir)/$@.in ./tracemark$(EXEEXT) >$@.tmp && mv $@.tmp $@

man/tracemark.1: man/tracemark.1.in $(MAN_TOOLS) tracemark$(EXEEXT)
	$(AM_V_GEN)$(WRITE_MAN_PAGE)

man/tracemark.h.3: man/tracemark.h.3.in $(MAN_TOOLS) $(include_HEADERS) docs/header.md \
		docs/optional-headers.md Makefile
	$(AM_V_GEN)$(WRITE_MAN_PAGE)
