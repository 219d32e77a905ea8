#!/usr/bin/env bash
# A user's project builds against an installed and moved prefix, through CMake and through pkg-config.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

"$CMAKE" --install "$build_dir" --prefix "$work/first" >/dev/null
mv first 'moved prefix'
cp -r "$source_dir/tests/consumer" project
"$CMAKE" -S project -B with_cmake -DCMAKE_PREFIX_PATH="$work/moved prefix" >/dev/null
"$CMAKE" --build with_cmake >/dev/null
rm project/twice.cl
expect 0 '^dot: 56$' with_cmake/consumer

mv 'moved prefix' prefix
pc_dir=$(dirname "$(find prefix -name gridloom.pc)")
read -ra flags < <(PKG_CONFIG_PATH=$pc_dir pkg-config --cflags --libs gridloom)
"$CXX" -std=c++20 project/main.cpp "${flags[@]}" -o with_pkg_config
cp "$source_dir/tests/consumer/twice.cl" .
LD_LIBRARY_PATH=$pc_dir/..:${LD_LIBRARY_PATH-} expect 0 '^dot: 56$' ./with_pkg_config
