#!/usr/bin/env bash
# The samples, on their own data and on files.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

for sample in assembly_line cg closure_reduce dot frames heat multigrid nested_loops npb particles staging stats tiles transport; do
  expect 0 'Usage' $sample --help
done
expect 0 'count_in_ball.*ok' nested_loops
expect 0 '^kernels: 3$' closure_reduce
expect 0 '^host_difference: 0$' particles --count 300 --steps 200
expect 0 '^dot: 2097152$' dot
expect 0 '^host_differences: 0$' transport --count 200000
# Van de Hulst's tables give 0.3616 for this slab.
grep -qE '^reflected: 0\.3(59|6[0-4])' output || fail 'transport reflects too much or too little' "$(cat output)"
expect 1 'absorption must be from 0 to 1' transport --absorption 2

GRIDLOOM_TRACE=cycles.json expect 0 '^cycles: [4-9]$' multigrid --size 16 --graph cycle.dot
grep -q '2 calls, fused' cycle.dot || fail 'multigrid drew no fused loops' "$(cat cycle.dot)"
grep -q '"cat":"graph","name":"graph from [^"]*multigrid.cpp' cycles.json || fail 'the trace has no run of a graph'
grep -q '"cat":"kernel","name":"small steps of a graph' cycles.json || fail 'the trace has no kernel of a graph'
expect 1 'a power of two' multigrid --size 12

# Each kernel checks itself against NASA's values. These digits are the same on every device.
for result in ep=-3.24783465203462e+03 is=1.30754000000000e+05 cg=8.59717750786481e+00 mg=5.30770700573490e-05 \
  ft=5.54268341190257e+02; do
  expect 0 '^verified: yes$' npb "${result%=*}" --class S
  grep -qxF "value: ${result#*=}" output || fail "npb has other bits than $result" "$(cat output)"
done
expect 1 'no kernel "lu"; choose ep' npb lu
expect 1 'no class "D"; choose S' npb ep --class D
if command -v oclgrind >/dev/null; then
  GRIDLOOM_DEVICE=Oclgrind expect 1 'does not fit: it needs 4096 MiB' oclgrind npb ft --class C
fi

expect 0 '^cooperative: .* ms' staging --count 100003
expect 0 '^wrong forces: 0$' tiles --rows 3 --columns 33 --bodies 300
expect 1 'Shared arrays take 40000000 bytes' tiles --rows 1 --columns 10000000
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
npy letter.npy '<d' False '(1,)' '\x00\x00\x00\x00\x00\x00\x04\x40'
npy complex.npy '>c8' False '(2,)' '\x3f\x80\x00\x00\x40\x00\x00\x00\x40\x40\x00\x00\xbf\x80\x00\x00'
npy brains.npy '<V2' False '(2,)' '\xc0\x3f\x00\xc0'
npy void.npy '|V2' False '(0,)' ''
npy text.npy '<U3' False '(0,)' ''
expect 0 '^dot: 65080$' dot bytes.npy
expect 0 '^dot: -279$' dot bytes.npy columns.npy
expect 0 '^dot: 6.25$' dot halves.npy
expect 0 '^dot: 0$' dot empty.npy
expect 1 '6 and 2 elements' dot bytes.npy halves.npy
expect 1 'short.npy: the file is truncated' dot short.npy
expect 0 '^dot: 6.25$' dot halves.npy brains.npy
expect 0 '^dot: 5-2j$' dot complex.npy
expect 0 '^dot: -4.5[+]5j$' dot complex.npy brains.npy
expect 1 "type 'U3'" dot text.npy
expect 1 'any two bytes' dot void.npy
expect 1 'not a .npy file' dot "$source_dir/LICENSE"
expect 1 'missing.npy: No such file' dot missing.npy

figures() { grep -E '^(count|sum|mean|variance|min|max):' output | paste -sd' '; }
# The variance's digits after the eleventh decimal may be left out.
expect_figures() {
  expect 0 '^count:' stats "${@:2}"
  [[ $(figures) == "$1" || $(figures | sed -E 's/(variance: [0-9]+\.[0-9]{11})[0-9]*/\1/') == "$1" ]] ||
    fail "stats ${*:2}" "$(cat output)"
}
npy flags.npy '?' False '(4,)' '\x00\x01\x07\x00'
npy scalar.npy '>f8' False '()' '\x40\x04\x00\x00\x00\x00\x00\x00'
expect_figures 'count: 6 sum: 270 mean: 45 variance: 8821.66666666666 min: 1 max: 255' bytes.npy
expect_figures 'count: 6 sum: -89 mean: -14.833333333333334 variance: 1463.47222222222 min: -100 max: 10' <columns.npy
expect_figures 'count: 2 sum: -0.5 mean: -0.25 variance: 3.0625 min: -2 max: 1.5' halves.npy --chunk 1
expect_figures 'count: 2 sum: -0.5 mean: -0.25 variance: 3.0625 min: -2 max: 1.5' brains.npy
expect_figures 'count: 2 sum: 4 mean: 2 variance: 1 min: 1 max: 3 count: 2 sum: 1 mean: 0.5 variance: 2.25 min: -1 max: 2' complex.npy
expect_figures 'count: 4 sum: 2 mean: 0.5 variance: 0.25 min: 0 max: 1' flags.npy
expect_figures 'count: 1 sum: 2.5 mean: 2.5 variance: 0 min: 2.5 max: 2.5' scalar.npy
expect_figures "$(figures)" letter.npy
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
: >images/empty.pgm
expect 1 'cut.png: it cannot be decoded' frames images again
grep -q 'short.pgm: the file is truncated' output || fail 'frames took a truncated image' "$(cat output)"
grep -q 'empty.pgm: the file is empty' output || fail 'frames took an empty file' "$(cat output)"
cmp out/a.png again/a.png
expect 1 'the same folder' frames images images/.

# Each file in given/ must come out like the 8-bit PGM of the same name in shown/. Every picture is 2 by 3 blocks of
# 8 x 8 pixels, or 3 by 2, and dark but for one corner.
mkdir given shown
# blocks HEIGHT WIDTH CORNER LIGHT DARK: the pixels. The corners are numbered clockwise, from 0 at the top left.
blocks() {
  local top=$(($3 < 2 ? 0 : $1 - 1)) left=$(($3 % 3 == 0 ? 0 : $2 - 1)) y x
  for ((y = 0; y < 8 * $1; ++y)); do
    for ((x = 0; x < 8 * $2; ++x)); do
      if ((y / 8 == top && x / 8 == left)); then printf %b "$4"; else printf %b "$5"; fi
    done
  done
}
# pnm NAME KIND MAXVAL LIGHT DARK
pnm() {
  { echo "P$2 24 16 $3" && blocks 2 3 0 "$4" "$5"; } >"given/$1.pnm"
  { echo 'P5 24 16 255' && blocks 2 3 0 '\xff' '\x00'; } >"shown/$1.pgm"
}
pnm deep 5 65535 '\xff\x00' '\x00\xff'
pnm deep_colour 6 65535 '\xff\x00\xff\x00\xff\x00' '\x00\xff\x00\xff\x00\xff'
pnm shallow 5 15 '\x0f' '\x00'
pnm plain 2 1000 '1000\n' '0 '
pnm plain_colour 3 7 '7 7 7\n' '0 0 0\n'
pnm bits 1 '' 0 1

# tiff II|MM ORIENTATION: Exif data of 26 bytes, with that byte order and one entry.
tiff() {
  if [[ $1 == MM ]]; then
    printf 'MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00%b\x00\x00\x00\x00\x00\x00' "\\x0$2"
  else
    printf 'II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00%b\x00\x00\x00\x00\x00\x00\x00' "\\x0$2"
  fi
}
zeros() { head -c "$1" /dev/zero; }
# jpeg NAME II|MM ORIENTATION [SEGMENTS]: its light block is stored first. SEGMENTS go before the Exif data.
jpeg() {
  {
    printf '\xff\xd8%b\xff\xe1\x00\x22Exif\x00\x00' "${4-}" && tiff "$2" "$3"
    printf '\xff\xdb\x00\x43\x00%64s' ''
    printf '\xff\xc0\x00\x0b\x08\x00\x10\x00\x18\x01\x01\x11\x00'
    # Each Huffman table has one code, so that a block takes two bytes: 0000, a step in brightness of 7 bits, 00000.
    printf '\xff\xc4\x00\x14\x00' && zeros 3 && printf '\x01' && zeros 12 && printf '\x07'
    printf '\xff\xc4\x00\x14\x10' && zeros 4 && printf '\x01' && zeros 12
    printf '\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00\x08\x00\x00\x00\x07\xe0\x07\xe0\x08\x00\x07\xe0\xff\xd9'
  } >"given/$1.jpg"
  local height=$(($3 < 5 ? 2 : 3)) width=$(($3 < 5 ? 3 : 2))
  { echo "P5 $((8 * width)) $((8 * height)) 255" && blocks $height $width $((($3 - 1) % 4)) '\xff' '\x00'; } >"shown/$1.pgm"
}
for orientation in {1..8}; do
  for order in II MM; do jpeg "turned_$order$orientation" $order "$orientation"; done
done
jpeg after_jfif MM 6 '\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00'
jpeg after_comment MM 6 '\xff\xfe\x00\x07hello'
jpeg after_xmp MM 6 '\xff\xe1\x00\x23http://ns.adobe.com/xap/1.0/\x00<x/>'
expect 0 '^frames: 25$' frames shown expected
{ head -c 33 expected/deep.png && printf '\x00\x00\x00\x1aeXIf' && tiff MM 6 && printf '\xd6\x67\x4b\x69' &&
  tail -c +34 expected/deep.png; } >turned.png
expect 0 '^frames: 25$' frames given got
diff -r expected got || fail 'frames misread an image'
! cmp -s got/turned_II1.png got/turned_II2.png || fail 'frames shows no corner'
mkdir pngs && mv turned.png pngs
expect 0 '^frames: 1$' frames pngs got
cmp -n 24 got/turned.png got/turned_MM6.png || fail 'a PNG was not turned, by the size in its header'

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
printf '%s\n' '%%MatrixMarket matrix array real symmetric' '3 3' 2 -1 1e-400 2 -1 2 >array.mtx
expect 0 '^iterations: 2$' cg array.mtx
mtx both.mtx 'real symmetric' '2 2 4' '1 1 4' '2 1 1' '1 2 1' '2 2 4'
expect 1 'both.mtx: line 7: .* line 6; list one triangle only' cg both.mtx
sed $'s/ /\xC2\xA0/g; 1s/^/\xEF\xBB\xBF/' chain.mtx >pasted.mtx
expect 0 '^iterations: 20$' cg pasted.mtx
iconv -t UTF-16 chain.mtx >wide.mtx
expect 1 'wide.mtx: line 1: this is UTF-16' cg wide.mtx
expect 1 'the file is empty' cg /dev/null
expect 1 'longer than the limit' cg /dev/zero
expect 1 'word.mtx: line 5: "one"' cg word.mtx
expect 1 'line 5: \(1, 2\) lies outside' cg outside.mtx
expect 1 'ends after 1 of 2' cg short.mtx
expect 1 'line 1: the values are complex' cg complex.mtx
