#!/usr/bin/env bash
# A user's project takes gridloom from a git repository, as a shared library built by clang++ where there is one. That
# library, installed, then serves the other compiler with both trees gone.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

mkdir repository
cp -r "$source_dir"/{CMakeLists.txt,CONTRIBUTING.md,LICENSE,README.md,docs,cmake,kernels_cl,runtime,samples,tests,tools} repository
git -C repository init -q -b main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm 'The tree'
cp -r "$source_dir/tests/consumer" project
CXX=${CLANGXX:-$CXX} "$CMAKE" -S project -B fetched -DGRIDLOOM_URL="file://$work/repository" -DBUILD_SHARED_LIBS=ON \
  -DGRIDLOOM_INSTALL=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >/dev/null 2>&1
"$CMAKE" --build fetched >/dev/null
expect 0 '^dot: 83$' fetched/consumer
! grep -E '/(tests|samples|tools)/' fetched/compile_commands.json || fail 'more than the library was built'
! grep '"command".*consumer\.dir' fetched/compile_commands.json | grep -E ' -(W|O|f|DXXH)|runtime/src' || fail 'flags leaked'

"$CMAKE" --install fetched --prefix first >/dev/null
rm -rf repository fetched
mv first prefix
"$CMAKE" -S project -B installed -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
"$CMAKE" --build installed >/dev/null
expect 0 'libgridloom\.so' ldd installed/consumer
expect 0 '^dot: 83$' installed/consumer
"$source_dir/tests/scripts/plugins.sh" "$source_dir" "$build_dir" "$LIBRARY" "$(find "$work/prefix" -name libgridloom.so)"
