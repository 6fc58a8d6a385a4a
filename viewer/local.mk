libcore_a_SOURCES += \
	viewer/answers/answer.c \
	viewer/answers/answer.h \
	viewer/answers/flame.c \
	viewer/answers/histogram.c \
	viewer/answers/overview.c \
	viewer/answers/question.c \
	viewer/answers/question.h \
	viewer/answers/report.c \
	viewer/answers/search.c \
	viewer/answers/source.c \
	viewer/answers/totals.c \
	viewer/answers/view.c \
	viewer/html/detail.c \
	viewer/html/detail.h \
	viewer/html/html.c \
	viewer/html/html.h \
	viewer/html/template.c \
	viewer/html/template.h \
	viewer/index/calls.c \
	viewer/index/calls.h \
	viewer/index/frames.c \
	viewer/index/index.c \
	viewer/index/index.h \
	viewer/index/item.h \
	viewer/index/lane.c \
	viewer/index/lane.h \
	viewer/index/members.h \
	viewer/index/rows.c \
	viewer/index/rows.h \
	viewer/live/frames.c \
	viewer/live/history.c \
	viewer/live/history.h \
	viewer/live/live_index.c \
	viewer/live/live_index.h \
	viewer/live/live_view.c \
	viewer/live/live_view.h \
	viewer/live/verdicts.c \
	viewer/server/browser.c \
	viewer/server/browser.h \
	viewer/server/server.c \
	viewer/server/server.h

# In the order that `embed` needs.
PAGE_FILES = \
	viewer/page/page.html \
	viewer/page/page.css \
	viewer/page/elements.js \
	viewer/page/source.js \
	viewer/page/state.js \
	viewer/page/actions.js \
	viewer/page/address.js \
	viewer/page/range_sums.js \
	viewer/page/embedded.js \
	viewer/page/labels.js \
	viewer/page/palette.js \
	viewer/page/header.js \
	viewer/page/gestures.js \
	viewer/page/keys.js \
	viewer/page/describe.js \
	viewer/page/code.js \
	viewer/page/table.js \
	viewer/page/lists.js \
	viewer/page/histogram.js \
	viewer/page/related.js \
	viewer/page/details.js \
	viewer/page/statistics.js \
	viewer/page/flame.js \
	viewer/page/causes.js \
	viewer/page/ranking.js \
	viewer/page/report.js \
	viewer/page/layout.js \
	viewer/page/images.js \
	viewer/page/verdict.js \
	viewer/page/panels.js \
	viewer/page/paint.js \
	viewer/page/plot.js \
	viewer/page/served.js \
	viewer/page/live.js \
	viewer/page/overlays.js \
	viewer/page/track_titles.js \
	viewer/page/timeline.js \
	viewer/page/main.js

EXTRA_DIST += viewer/page/embed $(PAGE_FILES)
CLEANFILES += viewer/page.inc

viewer/page.inc: viewer/page/embed $(PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) viewer && \
		$(srcdir)/viewer/page/embed $(PAGE_FILES:%=$(srcdir)/%) >$@.tmp && mv $@.tmp $@

# Named by a variable, lest automake take this for the object's whole rule.
PAGE_OBJECT = viewer/html/template.$(OBJEXT)
$(PAGE_OBJECT): viewer/page.inc
