#!/usr/bin/env bash
# C++'s own control flow is recorded rightly whichever compiler built the lambda, and however it optimized.
source "$(dirname "$0")/common.sh"
export LD_LIBRARY_PATH=${LIBRARY%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

first=0
for compiler in "$CXX" ${CLANGXX-}; do
  for level in -O0 -O1 -O2 -O3; do
    "$compiler" -std=c++20 $level -I"$source_dir"/{runtime/include,runtime/src,tests} "$source_dir/tests/flow/main.cpp" \
      "$LIBRARY" -lOpenCL -pthread -o flow
    ./flow $first $((first + 25)) || fail "$compiler $level"
    ((first += 25))
  done
done
