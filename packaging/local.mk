# What is installed beside the command and the headers, and the ways to ship it all.

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
dist_bashcompletion_DATA = completion/tracemark
dist_zshcompletion_DATA = completion/_tracemark

# Made here and not by configure, so that it follows `make prefix=...`. Spaces need a backslash.
pkgconfigdir = $(datadir)/pkgconfig
pkgconfig_names = tracemark tracemark-tracy
EXTRA_DIST += packaging/tracemark.pc.in packaging/tracemark-tracy.pc.in

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(pkgconfigdir)" "$(DESTDIR)$(docdir)/docs"
	for name in $(pkgconfig_names); do \
		{ printf 'includedir=%s\n' "$(includedir)" | sed 's/ /\\ /g' && \
			sed 's/@VERSION''@/$(VERSION)/' $(srcdir)/packaging/$$name.pc.in; \
		} >"$(DESTDIR)$(pkgconfigdir)/$$name.pc" && \
		chmod 644 "$(DESTDIR)$(pkgconfigdir)/$$name.pc" || exit; \
	done
	$(INSTALL_DATA) $(srcdir)/docs/*.* "$(DESTDIR)$(docdir)/docs"

doc_DATA = CHANGELOG.md README.md LICENSE
examplesdir = $(docdir)/libmarker/examples
examples_DATA = libmarker/examples/game.c libmarker/examples/game.dat libmarker/examples/vulkan.c \
	$(LANGUAGE_EXAMPLES)

.PHONY: uninstall-data-extras bundle
uninstall-local: uninstall-data-extras
uninstall-data-extras:
	for name in $(pkgconfig_names); do rm -f "$(DESTDIR)$(pkgconfigdir)/$$name.pc"; done
	for file in $(srcdir)/docs/*.*; do rm -f "$(DESTDIR)$(docdir)/docs/$${file##*/}"; done

installcheck-local:
	LOWDOWN='$(LOWDOWN)' $(srcdir)/tests/install/check-installed "$(DESTDIR)$(prefix)"

EXTRA_DIST += packaging/bundle
BUNDLE = $(distdir)-linux-$$(uname -m)
CLEANFILES += $(BUNDLE).tar.xz
bundle: all
	$(AM_V_GEN)MAKE='$(MAKE)' $(srcdir)/packaging/bundle $(BUNDLE).tar.xz

EXTRA_DIST += \
	debian/changelog \
	debian/control \
	debian/copyright \
	debian/rules \
	debian/source/format \
	debian/source/options \
	debian/tracemark.lintian-overrides
