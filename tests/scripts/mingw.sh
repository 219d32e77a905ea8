#!/usr/bin/env bash
# The library and a user's program compile and link for Windows. They are not run.
source "$(dirname "$0")/common.sh"

# The dependencies are headers alone, and the loader's import library is a list of names.
mkdir include
cp -r /usr/include/{CL,fmt,xxhash.h} include
{
  echo EXPORTS
  grep -oE '^cl[A-Z][A-Za-z0-9]*' include/CL/cl.h
} >OpenCL.def
x86_64-w64-mingw32-dlltool --input-def OpenCL.def --dllname OpenCL.dll --output-lib libOpenCL.a
cat >fmt-config.cmake <<TEXT
add_library(fmt::fmt-header-only INTERFACE IMPORTED)
set_target_properties(fmt::fmt-header-only PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "$work/include")
TEXT
echo 'set(PACKAGE_VERSION_COMPATIBLE TRUE)' >fmt-config-version.cmake

# Without -Og, the linker takes a minute over the sections of inline functions.
CXX=$MINGW "$CMAKE" -S "$source_dir/tests/consumer" -B windows -DCMAKE_SYSTEM_NAME=Windows -DGRIDLOOM_FOLDER="$source_dir" \
  -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror -Og -Wa,-mbig-obj' -Dfmt_DIR="$work" -DOpenCL_INCLUDE_DIR="$work/include" \
  -DOpenCL_LIBRARY="$work/libOpenCL.a" -DGRIDLOOM_XXHASH_DIR="$work/include" -DGRIDLOOM_CLHPP_DIR="$work/include" \
  -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=12 >/dev/null
"$CMAKE" --build windows >log 2>&1 || fail 'the build failed' "$(tail -n 40 log)"
[[ $(head -c 2 windows/consumer.exe) == MZ ]] || fail 'there is no Windows program'
