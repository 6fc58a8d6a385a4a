tests_run_tests_SOURCES += \
	tests/share/test_share.c \
	tests/share/test_share_secrets.c
