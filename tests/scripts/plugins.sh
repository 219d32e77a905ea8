#!/usr/bin/env bash
# A host closes plugins that used gridloom, with work still under way. Further arguments are the libraries to try, static
# or shared.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

# GCC's unique symbols would keep a plugin loaded for good.
compile=("$CXX" -std=c++20 -fPIC -I"$source_dir/runtime/include")
[[ $("$CXX" --version) == *clang* ]] || compile+=(-fno-gnu-unique)
"${compile[@]}" "$source_dir/tests/plugins/host.cpp" -pthread -ldl -o host
for function in sin cos; do "${compile[@]}" -DFUNCTION=$function -c "$source_dir/tests/plugins/plugin.cpp" -o $function.o; done
for library in "${@:3}"; do
  for function in sin cos; do
    "$CXX" -shared $function.o "$library" -Wl,-rpath,"$(dirname "$library")" -lOpenCL -pthread -ldl -o $function.so
  done
  expect 0 '^results: 0.8415 0.5403 0.8415$' ./host ./sin.so ./cos.so
  grep -q '^at exit: 0.5403$' output || fail "with $library, work was lost at exit" "$(cat output)"
done
