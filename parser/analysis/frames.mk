libcore_a_SOURCES += \
	exporters/csv_frames.c \
	exporters/frames.c \
	exporters/frames.h \
	exporters/frames_summary.c \
	exporters/json_frames.c \
	parser/analysis/frame_budget.c \
	parser/analysis/frame_budget.h \
	parser/analysis/frame_source.c \
	parser/analysis/frame_source.h \
	parser/analysis/frame_store.h \
	parser/analysis/frames.c \
	parser/analysis/frames.h \
	parser/analysis/verdicts/blame.c \
	parser/analysis/verdicts/blame.h \
	parser/analysis/verdicts/clue.h \
	parser/analysis/verdicts/evidence.c \
	parser/analysis/verdicts/evidence.h \
	parser/analysis/verdicts/judge.c \
	parser/analysis/verdicts/ledger.c \
	parser/analysis/verdicts/ledger.h \
	parser/analysis/verdicts/path.c \
	parser/analysis/verdicts/path.h \
	parser/analysis/verdicts/recurrence.c \
	parser/analysis/verdicts/recurrence.h \
	parser/analysis/verdicts/scene.c \
	parser/analysis/verdicts/scene.h \
	parser/analysis/verdicts/sentence.c \
	parser/analysis/verdicts/sentence.h \
	parser/analysis/verdicts/waits.c \
	parser/analysis/verdicts/waits.h \
	parser/decode/interrupts.c \
	parser/decode/stalls.c \
	parser/timeline/interrupts.c \
	parser/timeline/interrupts.h

tracemark_SOURCES += cli/frames.c cli/snapshot_verdicts.c cli/snapshot_verdicts.h
