libcore_a_SOURCES += \
	parser/flight/lasting_markers.c \
	parser/flight/lasting_markers.h \
	parser/flight/lasting_zones.c \
	parser/flight/lasting_zones.h \
	parser/flight/lookout.c \
	parser/flight/lookout.h \
	parser/flight/trigger_rules.c \
	parser/flight/trigger_rules.h
