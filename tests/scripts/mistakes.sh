#!/usr/bin/env bash
# Mistakes in a lambda fail to compile, and the first error names the remedy.
source "$(dirname "$0")/common.sh"

printf '#include <gridloom/gridloom.hpp>\n#include <cstdio>\n' >all.hpp
flags=(-std=c++20 -I "$source_dir/runtime/include")

compile() {
  "$compiler" "${flags[@]}" -include all.hpp -fsyntax-only -x c++ - <<CODE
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
  if compile "${@:2}" >output 2>&1; then fail "$compiler: ${*:2} compiled"; fi
  grep -m 1 'error:' output | grep -qE -- "$1" || fail "$compiler: ${*:2}: the first error lacks /$1/" "$(cat output)"
}

# The same, and the error is the only one, and short.
explained() {
  refused "$@"
  (($(grep -c 'error:' output) == 1 && $(wc -l <output) <= 40)) || fail "$compiler: ${*:2}: too much is said" "$(cat output)"
}

for compiler in "$CXX" ${CLANGXX-}; do
  rm -f all.hpp.gch
  "$compiler" "${flags[@]}" -x c++-header all.hpp -o all.hpp.gch
  compile 'if (x[i] > 0) x[i] = i < 2 ? fixed[i] * total : 0; std::printf("%d", 1);' 'Array<float, 2> a({8, 8UL});'

  # Where no overload can step in, the remedy is in the name of Value's namespace, which clang++ leaves out.
  if ! "$compiler" --version | grep -q clang; then
    explained 'take_as_auto' 'x[i] = twice(x[i]);' 'float twice(float v) { return 2 * v; }'
    explained 'take_as_auto' 'float copy = x[i];'
    explained 'take_as_auto' 'pointer[i] = 1;'
  fi
  explained 'as auto' 'x[i] = twice(x[i]);' 'double twice(double v) { return 2 * v; }'
  explained 'declared auto' '' 'void g(Array<float> x) { parallel_for(4, [&](int i) { x[i] = 1; }); }'
  explained 'borrow' 'x[i] = vec[i];'
  explained 'use reduce' 'total += x[i];'
  explained 'without std::' 'x[i] = std::sqrt(x[i]);'
  explained 'GRIDLOOM_STRUCT' 'x[i] = pairs[i].a;'
  explained 'print_line' 'printf("%f", x[i]);'
  explained 'host_value' '' 'void g(Array<float> x) { std::printf("%f", x[0]); }'
  explained 'Shape\{8, 8, 8\}' '' 'Array<double, 3> a(8, 8, 8);'
  for body in '[&](auto i, auto& sum) { sum += x[i]; }' '[&](int i, float& sum) { sum += x[i]; }'; do
    explained 'no accumulator' '' "float g(Array<float> x) { return reduce(4, 0.0f, $body, std::plus()); }"
    explained 'no accumulator' '' "void g(Array<float> x, float total) { reduce(4, $body, total); }"
  done
  explained 'generic operator \*' 'pairs[i] *= 2;' 'GRIDLOOM_STRUCT(Pair, a, b);'
  explained 'use select' 'if_(i < 2, [&] { return 5.0f; });'
  explained 'use reduce' 'return x[i] + 1;'
  explained 'deleted' '' 'PinnedArray<float> p{1000};'
  refused 'ambiguous|different types|incompatible' 'x[i] = i > 0 ? cast<int>(i) : x[0];'
  refused 'ambiguous|different types|incompatible' 'x[i] = i > 0 ? cast<half>(x[i]) : 1e5f;'
  explained 'reshape<2>' '' 'void g(Array<float> x) { static_cast<void>(x.reshape(Shape{2, 2})); }'
  refused 'must return' '' 'void g(Array<float, 2> a) { stencil(a, a, 1, Boundary::wrap, [](auto w) { w(0, 1); }); }'
  refused 'as a lambda' 'while_(i < 3, [] {});'
  refused 'deleted' 'fixed[i] = 1;'
  refused 'deleted' 'Value<float[4]> local; local[i] = 1;'
  grep -q 'use Var' output || fail "$compiler: a store to a Value at a device's index does not name Var" "$(cat output)"
  refused 'name|binding' '' 'GRIDLOOM_STRUCT(Pair, a);'
  refused 'would narrow' '' 'int g(Array<float> x) { return reduce(4, 0, [&](auto i) { return x[i]; }, std::plus()); }'
done
