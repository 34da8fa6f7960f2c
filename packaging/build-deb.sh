#!/usr/bin/env bash
# build-deb.sh FOLDER: builds the Debian packages of this checkout there.
# The maintainer is the git identity of whoever builds, or else the last commit's author.
set -euo pipefail
folder=$(readlink -f "$1")
cd "$(dirname "$0")/.."

version=$(sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build)
name=$(git config user.name || git log -1 --format=%an)
address=$(git config user.email || git log -1 --format=%ae)
source=$folder/tpool

rm -rf "$source" "$folder"/*.{deb,changes,buildinfo}
mkdir -p "$source"
git ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | tar -x -C "$source"
cp -r packaging/debian "$source"
{
    echo "Maintainer: $name <$address>"
    cat packaging/debian/control
} >"$source/debian/control"
cat >"$source/debian/changelog" <<END
tpool ($version) unstable; urgency=medium

  * Built from commit $(git describe --always --dirty).

 -- $name <$address>  $(git log -1 --format=%cD)
END

cd "$source"
# The system's own tools, not those of a virtual environment.
PATH=/usr/sbin:/usr/bin:/sbin:/bin DEB_BUILD_OPTIONS="noautodbgsym ${DEB_BUILD_OPTIONS-}" \
    dpkg-buildpackage --build=binary --no-sign
