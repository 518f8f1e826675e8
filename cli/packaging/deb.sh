#!/bin/sh
# usage: deb.sh FOLDER VERSION
# Packs the installation in FOLDER/debian/navc as a Debian package, beside FOLDER.
set -eu
umask 022
cd "$1"
version=$2
root=debian/navc

mkdir -p "$root/DEBIAN"
strip "$root/usr/bin/navc"
gzip -9n "$root/usr/share/man/man1/navc.1"
cp "$root/usr/share/doc/navc/LICENSE" "$root/usr/share/doc/navc/copyright"

# dpkg-shlibdeps insists on this file, though it needs nothing from it.
: >debian/control
depends=$(dpkg-shlibdeps -O "$root/usr/bin/navc")

cat >"$root/DEBIAN/control" <<END
Package: navc
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: ${depends#shlibs:Depends=}
Recommends: gnuplot-nox | gnuplot, fonts-dejavu-core
Section: science
Priority: optional
Description: tables, figures and scaling studies from GPU profiler traces
 navc reads Nsight Systems exports and PyTorch traces. It reports where the
 time went, compares runs, and explains how a program scaled.
END
dpkg-deb --root-owner-group --build "$root" ..
