#!/bin/sh
# Installs those of the named Debian packages that are missing, and starts none of their daemons.
# Elsewhere it names them.
set -eu

if ! command -v dpkg-query > /dev/null || ! command -v apt-get > /dev/null; then
  echo "This is not Debian or Ubuntu. If the build fails, install the equivalents of: $*" >&2
  exit 0
fi

missing=
for package; do
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null)" = installed ] ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
if [ -n "$sudo" ] && ! command -v sudo > /dev/null; then
  echo "Ask an administrator to install:$missing" >&2
  exit 1
fi
echo "Installing:$missing" >&2
# The tests start private daemons, so the packages' own are not wanted. A site's policy stays.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ] && [ ! -L $policy ]; then
  trap '$sudo rm -f $policy' EXIT
  trap 'exit 1' HUP INT TERM
  printf '#!/bin/sh\nexit 101\n' | $sudo tee $policy > /dev/null
  $sudo chmod 755 $policy
fi
$sudo apt-get update -qq >&2 < /dev/null
# shellcheck disable=SC2086 # one word for each package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing \
  >&2 < /dev/null
