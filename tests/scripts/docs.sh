#!/usr/bin/env bash
# The manual's programs print what it says, its other examples compile, its links lead somewhere, and its chart shows its figures.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

# Writes each block to PAGE_N.LANGUAGE. Code starts with its place in the page, for the compiler's messages.
# A block of text takes the name of the program before it, whose output it is.
for page in "$source_dir"/README.md "$source_dir"/docs/*.md; do
  awk -v page="$(basename "$page" .md | tr - _)" '
    /^```/ && file { close(file); file = ""; next }
    /^```(c|cpp)$/ { name = page "_" NR; file = name "." substr($0, 4); print "#line " NR + 1 " \"" FILENAME "\"" >file; next }
    /^```text$/ { file = name ".txt"; next }
    file { print >file }' "$page"
done
for block in *.c; do
  name=$(sed -n '2s|^// \(.*\.cl\)$|\1|p' "$block")
  if [[ $name ]]; then cp "$block" "$name"; else expect 0 '^kernel void' gridloom build "$block"; fi
done

# Every program starts with these two headers.
flags=(-std=c++20 -pthread -I"$source_dir/runtime/include")
printf '#include <%s>\n' gridloom/gridloom.hpp iostream >start.hpp
"$CXX" "${flags[@]}" -x c++-header start.hpp -o start.hpp.gch
mapfile -t programs < <(grep -l '^int main' ./*.cpp)
for program in "${programs[@]}"; do
  "$CXX" "${flags[@]}" -include start.hpp "$program" "$LIBRARY" -lOpenCL -o example
  LD_LIBRARY_PATH=$(dirname "$LIBRARY") ./example >printed 2>output || fail "$program failed" "$(cat output)"
  [[ ! -e ${program%.cpp}.txt ]] || diff -Z "${program%.cpp}.txt" printed || fail "$program prints something else"
  rm "$program"
done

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

cd "$source_dir"
for page in *.md docs/*.md; do
  for target in $(grep -oE '\]\([A-Za-z0-9_./-]+\.[a-z]+' "$page" | cut -c3- || true); do
    [[ -e $(dirname "$page")/$target ]] || fail "$page links to $target, which is not there"
  done
done
benchmarks/chart.sh | cmp -s - docs/speed.svg || fail 'the chart is out of date; run benchmarks/chart.sh >docs/speed.svg'
