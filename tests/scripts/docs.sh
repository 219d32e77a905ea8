#!/usr/bin/env bash
# The manual's examples compile, the README's runs, its links lead somewhere, and its chart shows its figures.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

# blocks LANGUAGE PAGE: writes each block to PAGE_N.LANGUAGE, with its place in the page for the compiler's messages.
blocks() {
  awk -v language="$1" -v name="$(basename "$2" .md | tr - _)" '
    /^```/ && file { close(file); file = ""; next }
    $0 == "```" language { file = name "_" NR "." language; print "#line " NR + 1 " \"" FILENAME "\"" >file; next }
    file { print >file }' "$2"
}
for page in "$source_dir"/README.md "$source_dir"/docs/*.md; do blocks cpp "$page" && blocks c "$page"; done

"$CXX" -std=c++20 -I"$source_dir/runtime/include" README_*.cpp "$LIBRARY" -lOpenCL -pthread -o readme
LD_LIBRARY_PATH=$(dirname "$LIBRARY") expect 0 '^524 steps at most, on ' ./readme
rm README_*.cpp

[[ -n ${MPI_FLAGS-} ]] || grep -l MPI_Init ./*.cpp | xargs rm
read -ra mpi_flags <<<"${MPI_FLAGS-}"

# The others are statements. What must stand outside a function is moved before it.
outside='^(GRIDLOOM_STRUCT|struct .*[}];)'
{
  echo "#include \"$source_dir/tests/docs/context.hpp\""
  for block in *.cpp; do
    echo "namespace ${block%_*} {"
    grep -E "$outside" "$block" || true
    echo "void example_${block%.cpp}() {" && sed -E "s/$outside.*//" "$block" && echo '}}'
  done
} >examples.cc
"$CXX" -std=c++20 -fsyntax-only "${mpi_flags[@]}" -I"$source_dir/runtime/include" examples.cc
for block in *.c; do expect 0 '^kernel void' gridloom build "$block"; done

cd "$source_dir"
for page in *.md docs/*.md; do
  for target in $(grep -oE '\]\([A-Za-z0-9_./-]+\.[a-z]+' "$page" | cut -c3- || true); do
    [[ -e $(dirname "$page")/$target ]] || fail "$page links to $target, which is not there"
  done
done
benchmarks/chart.sh | cmp -s - docs/speed.svg || fail 'the chart is out of date; run benchmarks/chart.sh >docs/speed.svg'
