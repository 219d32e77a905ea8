#!/usr/bin/env bash
# clang compiles the library's kernels for devices that the tests cannot run on. The sources are those that the tests
# gave their driver: one for each choice of files and schedule. Together they must hold every file of kernels_cl.
source "$(dirname "$0")/common.sh"

declare -A seen
# Programs with much math take minutes to compile for a GPU, so one serves only if no other of its kind does.
mapfile -t files < <(grep -L LOOM_MATH_CL "$build_dir"/tests/sources/*.cl; grep -l LOOM_MATH_CL "$build_dir"/tests/sources/*.cl | xargs -d '\n' ls -Sr)
for file in "${files[@]}"; do
  # Some tests build a program without the library.
  grep -q '^#define LOOM_CONTIGUOUS' "$file" || continue
  kind=$(grep -E '^#define LOOM_(CONTIGUOUS|DMA_GROUP_COPY|GROUP 1$)|^(LOOM_KERNEL|kernel).* loom_|^#define LOOM_[A-Z_]*_CL$|^// A ' "$file" | sed /LOOM_MATH_CL/d | cksum)
  # A test's own kernels may be wrong on purpose, and inline PTX is for NVIDIA alone.
  if [[ -v seen[$kind] ]] || ! grep -q '^#define LOOM_PTX 0' "$file" || ! grep -qE '^#(ifndef|define) LOOM_[A-Z]*_CL' "$file"; then continue; fi
  # The copies of a test's own headers are gone.
  if grep -q '^ *#include "' "$file"; then continue; fi
  seen[$kind]=1
  cp "$file" .
done
# A program has only the math functions that it names, so this adds the smallest that names them all.
smallest=$(grep -lF ' loom_nextafter_float(float x' "$build_dir"/tests/sources/*.cl | xargs -d '\n' ls -Sr | sed -n 1p)
cp "$smallest" every_math_function.cl
while read -r file; do
  grep -qF -- "$(head -n 1 "$file")" ./*.cl || fail "no test has built $file"
done < <(find "$source_dir/kernels_cl" -name '*.cl')

compile() {
  printf '%s\0' ./*.cl | xargs -0 "$CLANG" -x cl -w -nogpulib -S "$@" || fail "clang $*"
}
compile -cl-std=CL3.0 --target=amdgcn-amd-amdhsa -mcpu=gfx1030 -O0 -emit-llvm
compile -cl-std=CL1.2 --target=spir -O0 -emit-llvm
compile -cl-std=CL3.0 --target=spir64 -O0 -emit-llvm
# Machine code must fit the GPU's local memory, which a CPU's schedule need not.
grep -l '^#define LOOM_GROUP 1$' ./*.cl | xargs rm
sed -i 's/^#define LOOM_AMDGCN 0/#define LOOM_AMDGCN 1/' ./*.cl
compile -cl-std=CL1.2 --target=amdgcn-amd-amdhsa -mcpu=gfx906 -O1
# The paths with inline PTX, which nothing else here reaches. Without cl_khr_fp16, clang 14 forgets to declare vload_half.
sed -i 's/^#define LOOM_PTX 0/#define LOOM_PTX 90/' ./*.cl
# No test's device has tensor cores, so their kernel is made from a plain product of halves.
product=$(grep -l '^#define LOOM_MINUS_ZERO 0x8000' "$build_dir"/tests/sources/*.cl | sed -n 1p)
sed -E -e 's/^#define LOOM_PTX 0/#define LOOM_PTX 90/; s/^#define LOOM_(HEIGHT|WIDTH|GROUP) [0-9]+$/#define LOOM_\1 128/' \
  -e 's/^#define LOOM_STEP [0-9]+$/#define LOOM_STEP 32\n#define LOOM_STAGES 2\n#define LOOM_TENSOR_TYPES "f16.f16"/' "$product" >tensor.cl
compile -cl-std=CL1.2 --target=nvptx64-nvidia-nvcl -Dasm=__asm__ -O0 -emit-llvm \
  -Xclang -cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+cl_khr_fp16
echo "${#seen[@]} programs"
