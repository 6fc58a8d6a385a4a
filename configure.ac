AC_INIT([tracemark], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects serial-tests dist-xz no-dist-gzip -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([DEPS], [libtracefs >= 1.6 libtraceevent >= 1.6 jansson >= 2.11 libzstd zlib
                           libarchive >= 3.4 libdw >= 0.178 libelf libmicrohttpd >= 0.9.71])
AC_CHECK_HEADER([elfutils/debuginfod.h], [], [AC_MSG_ERROR([libdebuginfod's header is needed])])
AC_SEARCH_LIBS([rust_demangle], [iberty], [], [AC_MSG_ERROR([libiberty is needed])])
AC_SEARCH_LIBS([libdeflate_zlib_compress], [deflate], [], [AC_MSG_ERROR([libdeflate is needed])])
AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

# The libraries' own headers are not ours to keep free of warnings.
DEPS_CFLAGS=$(echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g')

# Rows are written a field at a time. Reading two fields back as one vector stalls the CPU.
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror -fno-tree-slp-vectorize"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [AC_SUBST([TUNING], [-fno-tree-slp-vectorize])])
CFLAGS=$saved_CFLAGS

# `record --presents` loads a library into games, and on x86-64 many of those are 32-bit.
AC_CHECK_HEADER([vulkan/vk_layer.h], [], [AC_MSG_ERROR([the Vulkan headers are needed])])
AC_MSG_CHECKING([whether --presents can cover 32-bit x86 programs])
CFLAGS="$CFLAGS -m32"
saved_LIBS=$LIBS LIBS=
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <errno.h>], [return __i386__;])],
               [have_m32=yes], [have_m32=no])
CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS
AC_MSG_RESULT([$have_m32])
AM_CONDITIONAL([HAVE_M32], [test "$have_m32" = yes])

AC_ARG_VAR([LOWDOWN], [the Markdown translator that makes the manual pages])
AC_CHECK_PROG([LOWDOWN], [lowdown], [lowdown])
AM_CONDITIONAL([HAVE_LOWDOWN], [test -n "$LOWDOWN"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [AC_SUBST([SANITIZERS], ["-fsanitize=address,undefined -fno-sanitize-recover=all"])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AS_IF([test -z "$LOWDOWN"], [AC_MSG_WARN([lowdown is missing, so the manual pages are left out])])
