EXTRA_DIST += tests/guest/init tests/guest/module
