libcore_a_SOURCES += \
	analysis/triggers/earlier_markers.c \
	analysis/triggers/earlier_markers.h \
	analysis/triggers/earlier_state.h \
	analysis/triggers/earlier_zones.c \
	analysis/triggers/earlier_zones.h \
	analysis/triggers/evaluator.c \
	analysis/triggers/evaluator.h \
	analysis/triggers/rules.c \
	analysis/triggers/rules.h
