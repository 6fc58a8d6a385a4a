tests_run_tests_SOURCES += tests/presents/test_graphics.c tests/presents/test_presents.c

EXTRA_DIST += \
	tests/presents/programs/build-games \
	tests/presents/programs/fake_gl.c \
	tests/presents/programs/flatpak \
	tests/presents/programs/gl_game.c \
	tests/presents/programs/limit.c \
	tests/presents/programs/odd_driver.c \
	tests/presents/programs/odd_driver.json \
	tests/presents/programs/overlay.c \
	tests/presents/programs/player.c \
	tests/presents/programs/renderer.c \
	tests/presents/programs/vulkan_game.c \
	tests/presents/programs/work.comp
