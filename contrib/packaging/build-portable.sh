#!/bin/bash
# build-portable.sh OUT
# Writes into the folder OUT a bundle and a wheel that run on glibc 2.17 and later, and need no other
# library. It needs micromamba, mamba or conda, and no root. $ROSTER_PORTABLE_WORK keeps the
# toolchain and the build between runs.
set -euo pipefail
[ $# = 1 ] || { echo "usage: $0 OUT" >&2; exit 2; }
top=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
out=$(cd "$1" && pwd)
work=${ROSTER_PORTABLE_WORK:-}
if [ -z "$work" ]; then work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; fi
version=$(sed -n 's/^AC_INIT(\[roster\], \[\(.*\)\])$/\1/p' "$top/configure.ac")
name=roster-$version-linux-$(uname -m)
tree=$work/$name
conda=$work/conda

# shellcheck source=contrib/conda-toolchain.sh
. "$top/contrib/conda-toolchain.sh"
find_conda > /dev/null || { echo "$0 needs micromamba, mamba or conda on PATH" >&2; exit 1; }
use_conda_toolchain "$conda" 'patchelf>=0.19' python wheel
hwloc=$(patchelf --print-soname "$conda/lib/libhwloc.so")

# libtool names the C++ runtime itself, whatever flags it gets, so the linker must find only archives.
link_runtimes_statically() {
  mkdir -p "$work/static"
  cp "$($CXX -print-file-name=libstdc++.a)" "$conda"/lib/lib{yaml,z}.a "$work/static"
  echo 'INPUT(-lgcc_eh -lgcc)' > "$work/static/libgcc_s.a"
  LDFLAGS="-L$work/static -L$conda/lib"
  local functions
  functions=$(nm -D --defined-only "$conda/lib/$hwloc" | awk '$2 == "T" && $3 ~ /^hwloc_/ { printf "FORWARD(%s)", $3 }')
  $CC -O2 -fPIC -fvisibility=hidden -ffunction-sections -DHWLOC_FILE="\"roster-$hwloc\"" \
    -DFUNCTIONS="$functions" -c "$top/contrib/packaging/lazy_hwloc.c" -o "$work/lazy_hwloc.o"
  ar rcs "$work/static/libhwloc.a" "$work/lazy_hwloc.o"
}

build() {
  [ -x "$top/configure" ] || autoreconf -i "$top"
  mkdir -p "$work/build"
  cd "$work/build"
  [ -f Makefile ] || "$top/configure" -q --prefix=/roster --without-pmix --without-openmpi --without-prrte --without-spank \
    --without-gtest --without-libslurm --without-benchmark CXXFLAGS=-O2
  rm -rf "$tree" "$work/installed"
  make -s -j"$(nproc)" install-strip LIBTOOLFLAGS=--silent DESTDIR="$work/installed"
  mv "$work/installed/roster" "$tree"
  rm "$tree"/lib/*.la
  # shellcheck disable=SC2016 # pkg-config expands it
  sed -i -e 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$tree/lib/pkgconfig/roster.pc"
  install -D -m 644 "$top/contrib/packaging/modulefile" "$tree/modulefiles/roster/$version"
}

# Copies a library, and those that it needs and glibc lacks.
gather_library() {
  local copy=$private/roster-$1 needed
  [ ! -e "$copy" ] || return 0
  install -m 755 "$conda/lib/$1" "$copy"
  patchelf --set-soname "roster-$1" "$copy"
  for needed in $(patchelf --print-needed "$copy"); do
    [ -e "$conda/lib/$needed" ] || continue
    patchelf --replace-needed "$needed" "roster-$needed" "$copy"
    gather_library "$needed"
  done
}

# The copies get names and symbols of their own, so that a process can also have another hwloc.
bundle_libraries() {
  private=$tree/lib/roster-libs
  mkdir "$private"
  gather_library "$hwloc"
  nm -D --defined-only "$private"/* |
    awk '$2 ~ /^[TDBR]$/ && $3 !~ /^_(init|fini|end|edata|_bss_start)$/ {
      sub(/@.*/, "", $3); print $3, "roster_" $3 }' | sort -u > "$work/symbols"
  local file
  for file in "$private"/*; do
    patchelf --rename-dynamic-symbols "$work/symbols" "$file"
    # shellcheck disable=SC2016 # the loader expands it
    patchelf --force-rpath --set-rpath '$ORIGIN' "$file"
  done
  # The compiler adds the path of its own libraries.
  patchelf --remove-rpath "$tree/bin/roster" "$tree/lib/libroster.so.1" "$tree"/lib/roster/*.so
}

copy_licences() {
  python "$top/contrib/packaging/copy_licences.py" "$conda" "$tree/share/doc/roster/licences" \
    "$private"/* "$conda"/lib/lib{yaml,z}.a "$conda"/include/{CLI/CLI.hpp,nlohmann/json.hpp} \
    "$($CXX -print-file-name=libstdc++.a)"
  cp -r "$conda"/share/licenses/libstdc++ "$tree/share/doc/roster/licences"
}

# The command and the libraries go to the environment's bin/ and lib/, as in the bundle.
write_wheel() {
  local wheel=$work/wheel platform
  local data=$wheel/roster_hpc-$version.data info=$wheel/roster_hpc-$version.dist-info
  platform=$(uname -m)
  rm -rf "$wheel"
  mkdir -p "$data/scripts" "$data/data/lib" "$info/licenses"
  cp -r "$tree/share/roster/python/roster" "$wheel"
  cp "$tree/bin/roster" "$data/scripts"
  cp -r -L "$tree"/lib/{libroster.so.1,roster,roster-libs} "$data/data/lib"
  cp -r "$top/LICENSE" "$tree/share/doc/roster/licences"/* "$info/licenses"
  printf '%s\n' 'Metadata-Version: 2.1' 'Name: roster-hpc' "Version: $version" \
    "Summary: $(sed -n 's/^description = "\(.*\)"/\1/p' "$top/contrib/python/pyproject.toml")" \
    'License: BSD-3-Clause' 'Requires-Python: >=3.9' > "$info/METADATA"
  printf '%s\n' 'Wheel-Version: 1.0' 'Generator: build-portable.sh' 'Root-Is-Purelib: false' \
    "Tag: py3-none-manylinux_2_17_$platform" "Tag: py3-none-manylinux2014_$platform" > "$info/WHEEL"
  python -m wheel pack -d "$out" "$wheel"
}

link_runtimes_statically
build
bundle_libraries
copy_licences
tar -C "$work" --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
write_wheel
