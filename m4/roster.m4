dnl Adds -std=c++20 to CXX, and checks the parts of C++20 that roster uses.
AC_DEFUN([ROSTER_CXX20], [
  CXX="$CXX -std=c++20"
  AC_MSG_CHECKING([whether $CXX supports C++20])
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <bit>
#include <span>
int first(const auto& s) { return s.front(); }]], [[int a[1] = {}; return first(std::span(a)) + std::bit_width(1U);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([roster needs a C++20 compiler, such as g++ 12])])
])

dnl ROSTER_HAS_HEADER(HEADER, IF-FOUND, IF-NOT). Only preprocesses: these are slow to compile.
AC_DEFUN([ROSTER_HAS_HEADER], [
  AC_MSG_CHECKING([for $1])
  AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#if !__has_include(<$1>)
#error missing
#endif]])], [AC_MSG_RESULT([yes]); $2], [AC_MSG_RESULT([no]); $3])
])

dnl ROSTER_REQUIRE_HEADER(HEADER, LIBRARY)
AC_DEFUN([ROSTER_REQUIRE_HEADER],
  [ROSTER_HAS_HEADER([$1], [:], [AC_MSG_ERROR([roster needs the headers of $2])])])

dnl ROSTER_OPTIONAL(NAME, WHAT, CHECK). CHECK sets found=yes. Gives --with-NAME and HAVE_NAME.
AC_DEFUN([ROSTER_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $2])], [], [with_$1=check])
  found=no
  AS_IF([test "$with_$1" != no], [$3])
  AS_IF([test "$with_$1" = yes && test "$found" = no], [AC_MSG_ERROR([cannot build $2])])
  with_$1=$found
  AM_CONDITIONAL(m4_toupper([HAVE_$1]), [test "$found" = yes])
])

dnl Components need Open MPI 4's own headers (its --with-devel-headers).
AC_DEFUN([ROSTER_FIND_OPENMPI], [
  AC_ARG_VAR([MPICC], [Open MPI's mpicc])
  AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc])
  AC_MSG_CHECKING([for Open MPI 4's component headers])
  for libdir_of_mpi in `test -z "$MPICC" || "$MPICC" --showme:libdirs 2>/dev/null`; do
    headers=`dirname "$libdir_of_mpi"`/include
    AS_IF([test -f "$headers/openmpi/orte/mca/ras/ras.h"], [
      OPENMPI_CFLAGS="-isystem $headers -isystem $headers/openmpi"
      OPENMPI_LIBS="-L$libdir_of_mpi -lopen-rte -lopen-pal"
      found=yes])
  done
  AC_MSG_RESULT([$found])
  AC_SUBST([OPENMPI_CFLAGS])
  AC_SUBST([OPENMPI_LIBS])
])

dnl PRRTE's own headers lie beside Open MPI 5's. Only its series 3 has the interfaces that are used.
AC_DEFUN([ROSTER_FIND_PRRTE], [
  AC_ARG_VAR([PRRTE_PREFIX], [where PRRTE is installed, if not with MPICC's Open MPI 5])
  AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc])
  AC_MSG_CHECKING([for PRRTE 3's component headers])
  folders=${PRRTE_PREFIX:+$PRRTE_PREFIX/lib}
  for folder in ${folders:-`test -z "$MPICC" || "$MPICC" --showme:libdirs 2>/dev/null`}; do
    headers=`dirname "$folder"`/include
    AS_IF([test -f "$headers/prte/src/mca/rmaps/base/rmaps_private.h" &&
           grep -q 'PRTE_VERSION_MAJOR 3L' "$headers/prte_version.h" && $PKG_CONFIG --exists pmix], [
      PRRTE_CFLAGS=`echo "-I$headers -I$headers/prte -I$headers/prte/src/include" \
        \`$PKG_CONFIG --cflags pmix\` | sed 's/\(^\| \)-I/ -isystem /g'`
      PRRTE_LIBS="-L$folder -lprrte `$PKG_CONFIG --libs pmix`"
      found=yes])
  done
  AC_MSG_RESULT([$found])
  AC_SUBST([PRRTE_CFLAGS])
  AC_SUBST([PRRTE_LIBS])
])

dnl The first python3 on the path may be a private one that lacks the system's pytest.
AC_DEFUN([ROSTER_FIND_PYTEST], [
  AC_ARG_VAR([PYTEST_PYTHON], [a Python 3 that has pytest])
  AC_MSG_CHECKING([for a Python with pytest])
  for python in /usr/bin/python3 python3; do
    AS_IF([test -z "$PYTEST_PYTHON" && "$python" -c 'import pytest' 2>/dev/null],
      [PYTEST_PYTHON=`"$python" -c 'import sys; print(sys.executable)'`])
  done
  AC_MSG_RESULT([${PYTEST_PYTHON:-no}])
])
