tests_run_tests_SOURCES += tests/presents/test_presents.c

EXTRA_DIST += \
	tests/presents/programs/fake_gl.c \
	tests/presents/programs/limit.c \
	tests/presents/programs/overlay.c \
	tests/presents/programs/player.c \
	tests/presents/programs/renderer.c
