AC_PREREQ([2.69])
dnl Some package formats must repeat the version. tests/install/test_install.py holds them to this one.
AC_INIT([roster], [1.1.0])
AC_CONFIG_SRCDIR([libcommon/include/roster/roster.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([disable-static pic-only])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_LANG([C++])
AC_DEFINE_UNQUOTED([ROSTER_VERSION_TEXT], ["$PACKAGE_VERSION"])

ROSTER_CXX20

dnl Required libraries.
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([YAML], [yaml-0.1 >= 0.2.2])
PKG_CHECK_MODULES([ZLIB], [zlib >= 1.2.9])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([shm_open], [rt])
AC_SEARCH_LIBS([pthread_create], [pthread])
ROSTER_REQUIRE_HEADER([CLI/CLI.hpp], [CLI11])
ROSTER_REQUIRE_HEADER([nlohmann/json.hpp], [nlohmann-json])

dnl Optional parts.
ROSTER_OPTIONAL([pmix], [libroster-pmix, job data for a PMIx server],
  [PKG_CHECK_MODULES([PMIX], [pmix >= 4.1], [found=yes], [:])])
ROSTER_OPTIONAL([openmpi], [the components for Open MPI 4], [ROSTER_FIND_OPENMPI])
ROSTER_OPTIONAL([prrte], [the components for Open MPI 5], [ROSTER_FIND_PRRTE])
ROSTER_OPTIONAL([spank], [the plugin for Slurm's srun], [ROSTER_HAS_HEADER([slurm/spank.h], [found=yes])])
ROSTER_OPTIONAL([gtest], [the unit tests, with GoogleTest and RapidCheck],
  [PKG_CHECK_MODULES([GTEST], [gtest], [ROSTER_HAS_HEADER([rapidcheck.h], [found=yes])], [:])])
ROSTER_OPTIONAL([libslurm], [the tests and benchmarks that compare with libslurm],
  [ROSTER_HAS_HEADER([slurm/slurm.h], [AC_CHECK_LIB([slurm], [slurm_hostlist_create], [found=yes])])])
ROSTER_OPTIONAL([benchmark], [the benchmarks, with Google Benchmark],
  [PKG_CHECK_MODULES([BENCHMARK], [benchmark], [found=yes], [:])])
ROSTER_FIND_PYTEST

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
dnl Designated initializers leave members at their defaults on purpose.
WARNING_FLAGS="-Wall -Wextra -Wshadow -Wno-missing-field-initializers"
AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
AC_SUBST([WARNING_FLAGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST, such as address,undefined])],
  [], [enable_sanitizers=no])
dnl A sanitized library leaves the sanitizer's own symbols to the program.
AS_IF([test "$enable_sanitizers" = no],
  [NO_UNDEFINED=-Wl,-z,defs],
  [SANITIZER_FLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"
   dnl To follow a plugin's exceptions, a sanitizer must find the C++ runtime at start-up.
   SANITIZER_C_LDFLAGS=-Wl,--push-state,--no-as-needed,-lstdc++,--pop-state])
AC_SUBST([SANITIZER_C_LDFLAGS])
AC_SUBST([NO_UNDEFINED])
AC_SUBST([SANITIZER_FLAGS])

AC_CONFIG_FILES([Makefile libcommon/roster.pc libcommon/roster-pmix.pc])
AC_CONFIG_FILES([roster:tools/roster/uninstalled.in], [chmod +x roster])
AC_OUTPUT

cat <<END

roster $PACKAGE_VERSION will be built as follows.
  prefix                        $prefix
  compiler                      $CXX $CXXFLAGS
  library, command and plugins  yes
  PMIx library                  $with_pmix
  Open MPI 4 components         $with_openmpi
  Open MPI 5 components         $with_prrte
  Slurm SPANK plugin            $with_spank
  unit tests                    $with_gtest
  command and live tests        ${PYTEST_PYTHON:-no (needs Python 3 with pytest)}
  comparisons with libslurm     $with_libslurm
  benchmarks                    $with_benchmark
  sanitizers                    $enable_sanitizers
END
