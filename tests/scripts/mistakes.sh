#!/usr/bin/env bash
# Mistakes in a lambda fail to compile, and the first error names the remedy.
source "$(dirname "$0")/common.sh"

compile() {
  "$CXX" -std=c++20 -fsyntax-only -I "$source_dir/runtime/include" -x c++ - <<CODE
#include <gridloom/gridloom.hpp>
using namespace gridloom;
struct Pair { int a, b; };
${2-}
void f(Array<float> x, Array<const float> fixed, Array<Pair> pairs, std::vector<float> vec, float* pointer, float total) {
  parallel_for(4, [&](auto i) { $1 });
}
CODE
}

# refused REMEDY BODY [DECLARATIONS]
refused() {
  if compile "${@:2}" >output 2>&1; then fail "$2 compiled"; fi
  grep -m 1 'error' output | grep -qE -- "$1" || fail "$2: the first error lacks /$1/" "$(cat output)"
  (($(wc -l <output) <= ${LINES_ALLOWED:-30})) || fail "$2: the error is long" "$(cat output)"
}

compile 'x[i] = fixed[i] * total;'
refused 'use if_' 'if (x[i] > 0) x[i] = 0;'
refused 'use if_' 'x[i] = i < 2 ? 1 : 0;'
refused 'borrow' 'x[i] = vec[i];'
refused 'borrow' 'pointer[i] = 1;'
refused 'Var<T>' 'total += x[i];'
refused 'without std::' 'x[i] = std::sqrt(x[i]);'
refused 'use select' 'if_(i < 2, [&] { return 5.0f; });'
refused 'use reduce' 'return x[i] + 1;'
refused 'must return' '' 'void g(Array<float, 2> a) { stencil(a, a, 1, Boundary::wrap, [](auto w) { w(0, 1); }); }'
refused 'deleted' '' 'PinnedArray<float> p{1000};'
LINES_ALLOWED=200 refused 'as a lambda' 'while_(i < 3, [] {});'
LINES_ALLOWED=200 refused 'GRIDLOOM_STRUCT' 'x[i] = pairs[i].a;'
LINES_ALLOWED=200 refused 'discards qualifiers|no viable|ambiguous|no match' 'fixed[i] = 1;'
LINES_ALLOWED=200 refused 'name|binding' '' 'GRIDLOOM_STRUCT(Pair, a);'
LINES_ALLOWED=200 refused 'would narrow' '' 'int g(Array<float> x) { return reduce(4, 0, [&](auto i) { return x[i]; }, std::plus()); }'
