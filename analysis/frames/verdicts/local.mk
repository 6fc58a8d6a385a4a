libcore_a_SOURCES += \
	analysis/frames/verdicts/blame.c \
	analysis/frames/verdicts/blame.h \
	analysis/frames/verdicts/breakdown.c \
	analysis/frames/verdicts/breakdown.h \
	analysis/frames/verdicts/critical_path.c \
	analysis/frames/verdicts/critical_path.h \
	analysis/frames/verdicts/evidence.c \
	analysis/frames/verdicts/evidence.h \
	analysis/frames/verdicts/frame_index.c \
	analysis/frames/verdicts/frame_index.h \
	analysis/frames/verdicts/frame_row.h \
	analysis/frames/verdicts/judge.c \
	analysis/frames/verdicts/recurrence.c \
	analysis/frames/verdicts/recurrence.h \
	analysis/frames/verdicts/row_store.c \
	analysis/frames/verdicts/row_store.h \
	analysis/frames/verdicts/sentence.c \
	analysis/frames/verdicts/sentence.h \
	analysis/frames/verdicts/waits.c \
	analysis/frames/verdicts/waits.h
