#!/usr/bin/env bash
# Compiles the algorithms' kernels to machine code for AMD's GPUs, with their built-ins, and prints what each needs at
# most over 1-, 4- and 8-byte elements. It fails if one spills registers, or takes over half of the local memory.
source "$(dirname "$0")/common.sh"

GRIDLOOM_TEST_SOURCES=$work GRIDLOOM_CACHE_MB=0 gridloom_tests '[amd]' >output || fail "$(cat output)"
grep -LE '^#define LOOM_GROUP [0-9]{2}' ./*.cl | xargs -r rm
sed -i 's/^#define LOOM_AMDGCN 0/#define LOOM_AMDGCN 1/; s/^#define LOOM_EMULATES_BARRIERS 1/#define LOOM_EMULATES_BARRIERS 0/' ./*.cl
libraries=$(dirname "$(dpkg -L rocm-device-libs | grep /opencl.bc)")

printf '%-8s %-22s %-18s %9s %6s %11s\n' target file kernel registers spills 'local bytes'
for target in gfx90a gfx1030; do
  printf '%s\0' ./*.cl | xargs -0 -n 1 -P "$(getconf _NPROCESSORS_ONLN)" clang-15 -x cl -cl-std=CL1.2 -w -O3 -S \
    --target=amdgcn-amd-amdhsa -mcpu="$target" --rocm-device-lib-path="$libraries" || fail "clang for $target"
  for source in ./*.cl; do
    file=$(grep -oE '^#line 1 "[a-z_/]*(reduce|reduce_segments|scan|select|runs|histogram|histogram_dealt|sort)\.cl' "$source" | sed -n '1s|.*[/"]||p') || continue
    awk -v start="$target $file" '/\.group_segment_fixed_size:/ { local = $NF } /^    \.name:/ { name = $NF }
      /\.vgpr_count:/ { registers = $NF }
      /\.vgpr_spill_count:/ { print start, name, registers, $NF, local }' "${source%.cl}.s"
  done
done | awk '{ key = $1 " " $2 " " $3; for (k = 4; k <= 6; ++k) if ($k >= most[key, k]) most[key, k] = $k; keys[key] }
  END { for (key in keys) print key, most[key, 4], most[key, 5], most[key, 6] }' | sort >table
awk '{ printf "%-8s %-22s %-18s %9s %6s %11s\n", $1, $2, $3, $4, $5, $6 }' table
awk '$5 > 0 || $6 > 32768 { bad = 1 } END { exit bad || NR == 0 }' table || fail "a kernel spills, or has too much local memory"
