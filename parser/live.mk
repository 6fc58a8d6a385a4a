libcore_a_SOURCES += \
	parser/analysis/lasting_markers.c \
	parser/analysis/lasting_markers.h \
	parser/analysis/lasting_zones.c \
	parser/analysis/lasting_zones.h \
	parser/analysis/lookout.c \
	parser/analysis/lookout.h \
	parser/analysis/trigger_rules.c \
	parser/analysis/trigger_rules.h \
	parser/dat/live.c \
	parser/dat/live.h \
	parser/dat/pass.h \
	parser/dat/snapshot_parts.c \
	parser/dat/snapshot_parts.h
