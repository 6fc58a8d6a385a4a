tests_run_tests_SOURCES += tests/interface/test_interface.c
EXTRA_DIST += \
	tests/interface/describe \
	tests/interface/fibers.c \
	tests/interface/graphics \
	tests/interface/program.c \
	tests/interface/record \
	tests/interface/record-graphics \
	tests/interface/recording.dat \
	tests/interface/released.txt \
	tests/interface/tables
