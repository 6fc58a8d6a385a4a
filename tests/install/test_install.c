/* The quick checks of installing. scripts/check-installs has the slow ones. */
#include <unistd.h>

#include "tests/support/test.h"

#define MAKE "env -u MAKEFLAGS -u MAKELEVEL make -s -C '" BUILD_DIR "' "
#define IN_SOURCE "cd '" SOURCE_DIR "' && "

static const char *needs_checkout(void)
{
	return have_program("git") && access(SOURCE_DIR "/.git", F_OK) == 0 ? NULL
									    : "this is no checkout";
}

TEST(an_installation_works_from_a_prefix_with_a_space_and_uninstalls)
{
	output_of(MAKE "install prefix=\"$PWD/my tools\"");
	output_of("'" SOURCE_DIR "/tests/install/check-installed' 'my tools'");
	ck_assert_str_eq(output_of("PKG_CONFIG_LIBDIR='my tools/share/pkgconfig' "
				   "pkg-config --modversion tracemark"),
			 PACKAGE_VERSION "\n");
	output_of(MAKE "uninstall prefix=\"$PWD/my tools\"");
	ck_assert_str_eq(output_of("find 'my tools' ! -type d"), "");
}
END_TEST

TEST_IF(a_release_has_every_file_but_the_hidden_ones, needs_checkout)
{
	ck_assert_str_eq(output_of(MAKE "distdir distdir=\"$PWD/dist\" >&2 && cd dist && "
					"git -c safe.directory='*' -C '" SOURCE_DIR "' ls-files | "
					"grep -v '^[.]' | while read -r file; do "
					"[ -e \"$file\" ] || echo \"$file\"; done"),
			 "");
}
END_TEST

TEST(the_debian_package_has_the_version_and_the_libraries_of_the_build)
{
	assert_contains(output_of(IN_SOURCE "head -n 1 debian/changelog"), "(" PACKAGE_VERSION ")");
	ck_assert_str_eq(output_of(IN_SOURCE
				   "sed '/^for /q' scripts/setup | "
				   "grep -oE '[-a-z0-9]+-dev' | while read -r package; do "
				   "grep -q \"^ $package,\" debian/control || echo $package; done"),
			 "");
}
END_TEST
