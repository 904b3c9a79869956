#!/bin/bash
# build-debs.sh [FOLDER]: builds the Debian packages from a release tarball of this tree, and
# leaves them in FOLDER (default: the current one). DEBFULLNAME and DEBEMAIL name their maintainer.
set -euo pipefail

top=$(cd "$(dirname "$0")/../.." && pwd)
results=$(cd "${1:-.}" && pwd)
# shellcheck disable=SC2046 # one word for each package
"$top/contrib/install-packages.sh" build-essential debhelper $(
  sed -n '/^Build-Depends:/,/^$/s/^ \([^,]*\),$/\1/p' "$top/contrib/packaging/debian/control")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
[ -x "$top/configure" ] || autoreconf -i "$top"
"$top/configure" -q
make -s dist
tar xf roster-*.tar.gz
cd roster-*/
cp -R contrib/packaging/debian .
cp LICENSE debian/copyright
if [ -n "${DEBEMAIL:-}" ]; then
  placeholder=$(sed -n 's/^Maintainer: //p' debian/control)
  for file in debian/control debian/changelog; do
    text=$(< "$file")
    echo "${text//"$placeholder"/"${DEBFULLNAME:-${placeholder% <*}} <$DEBEMAIL>"}" > "$file"
  done
else
  echo "build-debs.sh: set DEBFULLNAME and DEBEMAIL, or the packages name no real maintainer" >&2
fi
dpkg-buildpackage --build=binary --no-sign
cp ../*.deb "$results"
