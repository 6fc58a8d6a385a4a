/* Goes before a command that is to suffer what programs/mishaps.c describes. */
#pragma once

#define WITH_MISHAPS                                                                \
	"ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=" BUILD_DIR \
	"/tests/recorder/programs/mishaps.so "
