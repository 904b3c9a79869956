#!/bin/bash
# quickstart.sh run [ARGS]   installs what is missing, builds, and runs `roster ARGS`
# quickstart.sh test         the same, then runs the tests
#
# It builds in build/, or in $ROSTER_BUILD, and passes $CONFIGURE_FLAGS to configure.
set -euo pipefail

top=$(cd "$(dirname "$0")/.." && pwd)
build=${ROSTER_BUILD:-$top/build}
# configure refuses a second build folder for sources that were configured in place.
[ ! -f "$top/config.status" ] || build=$top

build_packages=(g++ make autoconf automake libtool pkg-config libhwloc-dev libyaml-dev zlib1g-dev
  libcli11-dev nlohmann-json3-dev)
test_packages=(libgtest-dev librapidcheck-dev python3-pytest libslurm-dev slurmctld slurmd
  slurm-client iproute2 libpmix-dev libopenmpi-dev openmpi-bin mpich parallel pdsh r-base-core
  r-cran-parallelly libmpich-dev bsdutils valgrind)

# configure runs again when the packages or the flags have changed, as it may then find more.
configure_and_make() {
  [ -x "$top/configure" ] || autoreconf -i "$top" || return
  local wanted
  wanted="${CONFIGURE_FLAGS:-} $(dpkg-query -W "${test_packages[@]}" 2> /dev/null | cksum)" || true
  if [ "$build" != "$top" ] && [ "$(cat configured-for 2> /dev/null)" != "$wanted" ]; then
    # shellcheck disable=SC2086 # one word for each flag
    "$top/configure" ${CONFIGURE_FLAGS:-} || return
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
    "$top/contrib/install-packages.sh" "${build_packages[@]}"
    build_quietly
    exec "$build/roster" "${@:2}"
    ;;
  test)
    "$top/contrib/install-packages.sh" "${build_packages[@]}" "${test_packages[@]}"
    build_quietly
    run_tests
    ;;
  *)
    echo "usage: $0 run [ARGS] | test" >&2
    exit 2
    ;;
esac
