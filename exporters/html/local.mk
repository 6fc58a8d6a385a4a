libcore_a_SOURCES += \
	exporters/html/flames.c \
	exporters/html/frames.c \
	exporters/html/gpu_use.c \
	exporters/html/greatest.h \
	exporters/html/html.c \
	exporters/html/html.h \
	exporters/html/parts.h \
	exporters/html/timelines.c

# In the order that `embed` needs.
PAGE_FILES = \
	exporters/html/page/page.html \
	exporters/html/page/page.css \
	exporters/html/page/data.js \
	exporters/html/page/labels.js \
	exporters/html/page/elements.js \
	exporters/html/page/causes.js \
	exporters/html/page/viewport.js \
	exporters/html/page/table.js \
	exporters/html/page/plot.js \
	exporters/html/page/lanes.js \
	exporters/html/page/timeline.js \
	exporters/html/page/verdict.js \
	exporters/html/page/frames.js \
	exporters/html/page/flame.js \
	exporters/html/page/tables.js \
	exporters/html/page/main.js

EXTRA_DIST += exporters/html/embed $(PAGE_FILES)
CLEANFILES += exporters/html/page.inc

exporters/html/page.inc: exporters/html/embed $(PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) exporters/html && \
		$(srcdir)/exporters/html/embed $(PAGE_FILES:%=$(srcdir)/%) >$@.tmp && mv $@.tmp $@

# Named by a variable, lest automake take this for the object's whole rule.
PAGE_OBJECT = exporters/html/html.$(OBJEXT)
$(PAGE_OBJECT): exporters/html/page.inc
