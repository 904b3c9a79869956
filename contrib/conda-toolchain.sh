# shellcheck shell=bash
# Sourced: builds with conda-forge's compiler and libraries, which needs no root.

# Prints the user's micromamba, mamba or conda; fails if there is none.
find_conda() {
  local program
  for program in "${MAMBA_EXE:-}" micromamba mamba conda "${CONDA_EXE:-}"; do
    type -P "$program" && return
  done
  return 1
}

# use_conda_toolchain PREFIX [PACKAGE...]
# Fills PREFIX, unless it already has these packages, and sets the variables that configure reads.
use_conda_toolchain() {
  local prefix=$1 machine platform action=create
  machine=$(uname -m)
  platform=linux-${machine/x86_64/64}
  local packages=("gxx_$platform=14" "sysroot_$platform=2.17" make autoconf automake libtool pkg-config
    'libhwloc=*=default*' yaml zlib cli11 nlohmann_json "${@:2}")
  local package missing=
  for package in "${packages[@]}"; do
    grep -q -s -x -F "$package" "$prefix/installed-for-roster" || missing=yes
  done
  if [ -n "$missing" ]; then
    [ ! -d "$prefix/conda-meta" ] || action=install
    echo "Installing conda-forge's compiler and libraries in $prefix" >&2
    "$(find_conda)" "$action" -q -y -p "$prefix" --override-channels -c conda-forge \
      "${packages[@]}" >&2 < /dev/null
    printf '%s\n' "${packages[@]}" >> "$prefix/installed-for-roster"
  fi
  local tools=$machine-conda-linux-gnu
  export PATH=$prefix/bin:$prefix/$tools/bin:$PATH CC=$tools-gcc CXX=$tools-g++
  export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  # Its pkg-config file asks for libxml2's development files, which roster does not need.
  export HWLOC_CFLAGS=-I$prefix/include HWLOC_LIBS=-lhwloc
  export CPPFLAGS="-isystem $prefix/include" LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib"
}
