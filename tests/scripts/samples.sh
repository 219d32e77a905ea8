#!/usr/bin/env bash
# The samples, on their own data and on files.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

for sample in "$source_dir"/samples/*.cpp; do expect 0 'Usage' "$(basename "$sample" .cpp)" --help; done
expect 0 'count_in_ball.*ok' nested_loops
expect 0 '^kernels: 2$' closure_reduce
expect 0 '^host_difference: 0$' particles --count 300 --steps 200
expect 0 '^dot: 2097152$' dot

expect 0 '^cooperative: .* ms' staging --count 100003
expect 0 '^error: [0-9.]+e-0[4-9]$' heat
[[ $(head -c 4 heat.png) == $'\x89PNG' ]] || fail 'heat wrote no PNG'
expect 0 '^error: ' heat --size 1,2,37 --steps 0 --output other.png
expect 1 'missing/heat.png: No such file' heat --size 5,5,5 --output missing/heat.png

# npy FILE TYPE FORTRAN_ORDER SHAPE BYTES
npy() {
  printf '\x93NUMPY\x01\x00\x76\x00%-117s\n%b' "{'descr': '$2', 'fortran_order': $3, 'shape': $4, }" "$5" >"$1"
}
npy bytes.npy '|u1' False '(2, 3)' '\x01\x02\x03\x04\x05\xff'
npy columns.npy '>i2' True '(2, 3)' '\x00\x01\x00\x00\x00\x0a\x00\x00\xff\x9c\x00\x00'
npy halves.npy '<f2' False '(2,)' '\x00\x3e\x00\xc0'
npy empty.npy '<f4' False '(0, 5)' ''
npy short.npy '<f4' False '(1000000000000,)' '\x00\x00'
npy complex.npy '<c8' False '(0,)' ''
expect 0 '^dot: 65080$' dot bytes.npy
expect 0 '^dot: -279$' dot bytes.npy columns.npy
expect 0 '^dot: 6.25$' dot halves.npy
expect 0 '^dot: 0$' dot empty.npy
expect 1 '6 and 2 elements' dot bytes.npy halves.npy
expect 1 'short.npy: the file is truncated' dot short.npy
expect 1 "type 'c8'" dot complex.npy
expect 1 'not a .npy file' dot "$source_dir/LICENSE"
expect 1 'missing.npy: No such file' dot missing.npy

# mtx FILE KIND LINE...
mtx() { printf '%s\r\n' "%%MatrixMarket MATRIX Coordinate $2" '% a comment' '' "${@:3}" >"$1"; }
mapfile -t chain < <(for ((i = 1; i <= 40; ++i)); do echo "$i $i 2" && ((i > 1)) && echo " $i $((i - 1)) -1"; done)
mtx chain.mtx 'Integer SYMMETRIC' '40 40 79' "${chain[@]}"
mtx skewed.mtx 'real general' '2 2 4' '1 1 1' '1 2 +5.0D0' '2 1 -7e0' '2 2 1'
mtx word.mtx 'real general' '1 1 1' '1 1 one'
mtx outside.mtx 'real general' '1 1 1' '1 2 1'
mtx short.mtx 'real general' '2 2 2' '1 1 1'
mtx complex.mtx 'complex general' '1 1 1' '1 1 1 0'
expect 0 '^iterations: 20$' cg chain.mtx
grep -qE '^error: (0\.000e\+00|.*e-1[0-9])$' output || fail 'cg is not accurate' "$(cat output)"
mtx huge.mtx 'real general' '2 2 2' '1 1 1e200' '2 2 2e200'
expect 0 '^iterations: 1$' cg huge.mtx
expect 1 'did not converge' cg skewed.mtx
expect 1 'word.mtx: line 5: "one"' cg word.mtx
expect 1 'line 5: \(1, 2\) lies outside' cg outside.mtx
expect 1 'ends after 1 of 2' cg short.mtx
expect 1 'line 1: the values are complex' cg complex.mtx
