#!/usr/bin/env bash
# The samples, on their own data and on files.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

for sample in "$source_dir"/samples/*.cpp; do expect 0 'Usage' "$(basename "$sample" .cpp)" --help; done
expect 0 'count_in_ball.*ok' nested_loops
expect 0 '^kernels: 2$' closure_reduce
expect 0 '^host_difference: 0$' particles --count 300 --steps 200
expect 0 '^dot: 2097152$' dot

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
