libcore_a_SOURCES += \
	parser/analysis/verdicts/blame.c \
	parser/analysis/verdicts/blame.h \
	parser/analysis/verdicts/clue.h \
	parser/analysis/verdicts/clue_index.c \
	parser/analysis/verdicts/clue_index.h \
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
	parser/analysis/verdicts/waits.h
