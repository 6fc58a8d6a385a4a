tests_run_tests_SOURCES += tests/page/test_page.c

check_PROGRAMS += tests/page/programs/made_up_game
tests_page_programs_made_up_game_SOURCES = tests/page/programs/made_up_game.c $(DATGEN_FILES)
tests_page_programs_made_up_game_CFLAGS = $(TEST_CFLAGS)
tests_page_programs_made_up_game_SHORTNAME = p

EXTRA_DIST += tests/page/browser.js tests/page/drive.js tests/page/screenshot.js
