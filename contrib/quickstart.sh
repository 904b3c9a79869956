#!/bin/bash
# quickstart.sh run [ARGS]   installs what is missing, builds, and runs `roster ARGS`
# quickstart.sh test         the same, then runs the tests
# quickstart.sh packages     prints the Debian packages that `test` installs
#
# It builds in build/, or in $ROSTER_BUILD, and passes $CONFIGURE_FLAGS to configure. What is
# missing comes from apt or, with no root, from conda-forge into that folder.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd)
build=${ROSTER_BUILD:-$top/build}
# configure refuses a second build folder for sources that were configured in place.
[ ! -f "$top/config.status" ] || build=$top

build_packages=(g++ make autoconf automake libtool pkg-config libhwloc-dev libyaml-dev zlib1g-dev
  libcli11-dev nlohmann-json3-dev)
test_packages=(libgtest-dev librapidcheck-dev python3-pytest libslurm-dev slurmctld slurmd
  slurm-client iproute2 libpmix-dev libopenmpi-dev openmpi-bin mpich parallel pdsh r-base-core
  r-cran-parallelly libmpich-dev bsdutils valgrind strace bubblewrap procps)
conda_flags=

can_use_apt() {
  command -v apt-get > /dev/null || return
  [ "$(id -u)" = 0 ] || sudo -n true 2> /dev/null ||
    { [ -t 0 ] && command -v sudo > /dev/null && id -nG | grep -q -w -E 'sudo|admin|wheel'; }
}

compiles() {
  # shellcheck disable=SC2086 # one word for each flag
  echo "$1" | ${CXX:-g++} -std=c++20 ${CPPFLAGS:-} -fsyntax-only -x c++ - 2> /dev/null
}

# A line for each thing that `run` or `test` needs and this machine lacks.
list_missing() {
  local name
  for name in make pkg-config $([ -x "$top/configure" ] || echo autoreconf automake libtoolize); do
    command -v "$name" > /dev/null || echo "$name"
  done
  for name in 'hwloc >= 2.1' 'yaml-0.1 >= 0.2.2' 'zlib >= 1.2.9'; do
    pkg-config --exists "$name" 2> /dev/null || echo "the development files of $name"
  done
  if compiles $'#include <span>\nstatic_assert(_GLIBCXX_RELEASE >= 12);'; then
    for name in CLI/CLI.hpp nlohmann/json.hpp; do
      compiles "static_assert(__has_include(<$name>));" || echo "the header $name"
    done
  else
    echo "g++ 12 or later, and the headers of CLI11 and nlohmann-json"
  fi
  [ "$1" = run ] || /usr/bin/python3 -c 'import pytest' 2> /dev/null ||
    python3 -c 'import pytest' 2> /dev/null || echo "Python 3 with pytest"
}

# provide run|test [DEBIAN-PACKAGE...]
provide() {
  local missing
  # shellcheck source=contrib/conda-toolchain.sh
  . "$top/contrib/conda-toolchain.sh"
  if [ ! -d "$build/conda" ]; then
    if can_use_apt; then
      "$top/contrib/install-packages.sh" "${@:2}"
      return
    fi
    missing=$(list_missing "$1")
    [ -n "$missing" ] || return 0
    if ! find_conda > /dev/null; then
      printf '%s\n' "This machine lacks:" "  ${missing//$'\n'/$'\n'  }" "Put micromamba, mamba or conda on" \
        "PATH and run this again, which needs no root; or see docs/installing.md." >&2
      exit 1
    fi
  fi
  local more=()
  [ "$1" = run ] || more=(pytest gtest rapidcheck)
  use_conda_toolchain "$build/conda" ${more[@]+"${more[@]}"}
  # The system's are not built for that compiler's C library.
  conda_flags="--without-pmix --without-openmpi --without-prrte --without-spank --without-libslurm"
  [ "$1" = run ] || conda_flags+=" PYTEST_PYTHON=$build/conda/bin/python"
}

# configure runs again when the packages or the flags have changed, as it may then find more.
configure_and_make() {
  [ -x "$top/configure" ] || autoreconf -i "$top" || return
  local wanted
  wanted="${CONFIGURE_FLAGS:-} $conda_flags $(dpkg-query -W "${test_packages[@]}" 2> /dev/null | cksum)" || true
  if [ "$build" != "$top" ] && [ "$(cat configured-for 2> /dev/null)" != "$wanted" ]; then
    # shellcheck disable=SC2086 # one word for each flag
    "$top/configure" $conda_flags ${CONFIGURE_FLAGS:-} || return
    echo "$wanted" > configured-for
  fi
  make -j"$(nproc)"
}

build_quietly() {
  mkdir -p "$build"
  [ -x "$build/tools/roster/roster" ] || echo "Building in $build; this takes a few minutes." >&2
  if ! (cd "$build" && configure_and_make) > "$build/build.log" 2>&1 < /dev/null; then
    tail -n 40 "$build/build.log" >&2
    echo "The build failed; $build/build.log has the rest." >&2
    exit 1
  fi
}

count_results() {
  find "$build/tests" -name '*.trs' -exec cat {} + | grep -c -E "^:test-result: ($1)" || true
}

run_tests() {
  local status=0
  [ ! -d "$build/tests" ] || find "$build/tests" -name '*.trs' -delete
  make -C "$build" -j"$(nproc)" check VERBOSE=1 2>&1 | { grep -v -E '^(PASS:|ok )' || true; } ||
    status=1
  echo "$(count_results PASS) passed, $(count_results 'FAIL|ERROR') failed," \
    "$(count_results SKIP) skipped"
  return "$status"
}

case ${1:-} in
  run)
    # The user's command is not to meet the toolchain's variables.
    (provide run "${build_packages[@]}"; build_quietly)
    exec "$build/roster" "${@:2}"
    ;;
  test)
    provide test "${build_packages[@]}" "${test_packages[@]}"
    build_quietly
    run_tests
    ;;
  packages)
    printf '%s\n' "${build_packages[@]}" "${test_packages[@]}"
    ;;
  *)
    echo "usage: $0 run [ARGS] | test | packages" >&2
    exit 2
    ;;
esac
