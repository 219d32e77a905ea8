#!/usr/bin/env bash
# A user's project builds against the packages that CPack makes, once they are moved: through CMake and pkg-config.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0
cpack=$(dirname "$CMAKE")/cpack

# nothing_points_back FOLDER
nothing_points_back() { ! grep -rIF -e "$source_dir" -e "$build_dir" "$1" || fail "$1 names the source or build folder"; }

"$cpack" --config "$build_dir/CPackConfig.cmake" -G TGZ -B packages >/dev/null
mkdir 'moved prefix'
tar -xf packages/*.tar.gz -C 'moved prefix' --strip-components=1
nothing_points_back 'moved prefix'
cp -r "$source_dir/tests/consumer" project
"$CMAKE" -S project -B with_cmake -DCMAKE_PREFIX_PATH="$work/moved prefix" -DWITH_MPI="${MPIEXEC:+ON}" >/dev/null
"$CMAKE" --build with_cmake >/dev/null
rm project/twice.cl
expect 0 '^dot: 83$' with_cmake/consumer

mv 'moved prefix' prefix
if command -v dpkg-deb >/dev/null; then
  "$cpack" --config "$build_dir/CPackConfig.cmake" -G DEB -B packages >/dev/null
  expect 0 'ocl-icd-opencl-dev' dpkg-deb --field packages/*.deb Depends
  rm -r prefix
  dpkg-deb --extract packages/*.deb prefix
fi
pc_dir=$(dirname "$(find prefix -name gridloom.pc)")
read -ra flags < <(PKG_CONFIG_PATH=$pc_dir pkg-config --cflags --libs gridloom)
"${CLANGXX:-$CXX}" -std=c++20 project/main.cpp "${flags[@]}" -o with_pkg_config
cp "$source_dir/tests/consumer/twice.cl" .
LD_LIBRARY_PATH=$pc_dir/..:${LD_LIBRARY_PATH-} expect 0 '^dot: 83$' ./with_pkg_config
