#!/usr/bin/env bash
# Make the Debian packages orrery and liborrery-dev, in build/release/packages.
source tools/common.sh
need_packages dpkg-dev file
build all
rm -rf "$build_dir/packages"
cpack --config "$build_dir/CPackConfig.cmake"
