tests_run_tests_SOURCES += \
	tests/viewer/served.c \
	tests/viewer/served.h \
	tests/viewer/test_lanes.c \
	tests/viewer/test_live.c \
	tests/viewer/test_server.c \
	tests/viewer/test_viewer.c

check_PROGRAMS += tests/viewer/programs/made_up_game
tests_viewer_programs_made_up_game_SOURCES = tests/viewer/programs/made_up_game.c $(DATGEN_FILES)
tests_viewer_programs_made_up_game_CFLAGS = $(TEST_CFLAGS)
tests_viewer_programs_made_up_game_SHORTNAME = p

EXTRA_DIST += \
	tests/viewer/browser.js \
	tests/viewer/drive.js \
	tests/viewer/drive_live.js \
	tests/viewer/images.js \
	tests/viewer/measure.js \
	tests/viewer/measure_live.js \
	tests/viewer/screenshot.js \
	tests/viewer/tasks.js \
	tests/viewer/user.js
