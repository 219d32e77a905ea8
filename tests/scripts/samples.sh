#!/usr/bin/env bash
# The samples, on their own data and on files.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

for sample in assembly_line cg closure_reduce dot frames heat nested_loops particles staging stats; do
  expect 0 'Usage' $sample --help
done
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

figures() { grep -E '^(count|sum|mean|variance|min|max):' output | paste -sd' '; }
# The variance's digits after the eleventh decimal may be left out.
expect_figures() {
  expect 0 '^count:' stats "${@:2}"
  [[ $(figures) == "$1" || $(figures | sed -E 's/(variance: [0-9]+\.[0-9]{11})[0-9]*/\1/') == "$1" ]] ||
    fail "stats ${*:2}" "$(cat output)"
}
npy flags.npy '|b1' False '(4,)' '\x00\x01\x07\x00'
npy scalar.npy '>f8' False '()' '\x40\x04\x00\x00\x00\x00\x00\x00'
expect_figures 'count: 6 sum: 270 mean: 45 variance: 8821.66666666666 min: 1 max: 255' bytes.npy
expect_figures 'count: 6 sum: -89 mean: -14.833333333333334 variance: 1463.47222222222 min: -100 max: 10' <columns.npy
expect_figures 'count: 2 sum: -0.5 mean: -0.25 variance: 3.0625 min: -2 max: 1.5' halves.npy --chunk 1
expect_figures 'count: 4 sum: 2 mean: 0.5 variance: 0.25 min: 0 max: 1' flags.npy
expect_figures 'count: 1 sum: 2.5 mean: 2.5 variance: 0 min: 2.5 max: 2.5' scalar.npy
expect_figures 'count: 0 sum: 0 mean: nan variance: nan min: inf max: -inf' empty.npy
printf '\x00\x01\x00\x03' | expect_figures 'count: 2 sum: 4 mean: 2 variance: 1 min: 1 max: 3' --type '>u2' -
for version in 2 3; do
  printf '\x93NUMPY%b\x00\x74\x00\x00\x00%-115s\n\x01\x03' "\\x0$version" "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }" >later.npy
  expect_figures 'count: 2 sum: 4 mean: 2 variance: 1 min: 1 max: 3' later.npy
done
if script --version 2>/dev/null | grep -q util-linux; then
  expect 0 '\[#{40}\] 100%' script --quiet --return --command 'stats bytes.npy' /dev/null </dev/null
fi
seq -w 10000 29999 | tr -d '\n' >digits.raw
expect 0 '^count: 25000$' stats digits.raw --type float32
for chunk in 1000 1024 7777; do expect_figures "$(figures)" digits.raw --type float32 --chunk $chunk; done
expect 1 'short.npy: the file is truncated' stats short.npy
expect 1 'digits.raw: this is not a .npy file.*--type' stats digits.raw
printf 'abcde' | expect 1 'ends 1 bytes into an element' stats --type int32
expect 1 "type 'quad'" stats digits.raw --type quad

for options in '' '--threads 1' '--depth 1' '--variant kernel' '--variant events' '--variant events --threads 1'; do
  # shellcheck disable=SC2086
  expect 0 '^elapsed_ms: ' assembly_line --unit-ms 2 $options
done

mkdir images
printf 'P5 2 2 255 \x00\x00\xff\xff' >images/a.pgm
cp heat.png images/b.png
cp heat.png images/b.gif
GRIDLOOM_TRACE=trace.json expect 0 '^frames: 3$' frames images out
[[ -s out/a.png && -s out/b.png.png && -s out/b.gif.png ]] || fail 'frames left an image out' "$(ls out)"
grep -q '"cat":"stage","name":"encode"' trace.json || fail 'the trace has no stage'
head -c 200 heat.png >images/cut.png
printf 'P5 90 90 255 abc' >images/short.pgm
expect 1 'cut.png: it cannot be decoded' frames images again
grep -q 'short.pgm: the file is truncated' output || fail 'frames took a truncated image' "$(cat output)"
cmp out/a.png again/a.png
expect 1 'the same folder' frames images images/.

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
sed $'s/ /\xC2\xA0/g; 1s/^/\xEF\xBB\xBF/' chain.mtx >pasted.mtx
expect 0 '^iterations: 20$' cg pasted.mtx
iconv -t UTF-16 chain.mtx >wide.mtx
expect 1 'wide.mtx: line 1: this is UTF-16' cg wide.mtx
expect 1 'longer than the limit' cg /dev/zero
expect 1 'word.mtx: line 5: "one"' cg word.mtx
expect 1 'line 5: \(1, 2\) lies outside' cg outside.mtx
expect 1 'ends after 1 of 2' cg short.mtx
expect 1 'line 1: the values are complex' cg complex.mtx
