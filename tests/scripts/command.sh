#!/usr/bin/env bash
# The gridloom command.
source "$(dirname "$0")/common.sh"

expect 0 '\[default\]' gridloom devices
expect 0 'build' gridloom --help
GRIDLOOM_DEVICE=abacus expect 1 'GRIDLOOM_DEVICE="abacus"' gridloom devices
mkdir no_drivers
unset OCL_ICD_FILENAMES
OCL_ICD_VENDORS=$work/no_drivers expect 1 'No OpenCL device found.*pocl-opencl-icd' gridloom devices

OCL_ICD_VENDORS=$work/no_drivers expect 1 'libpocl.so.2 is installed, but no ICD file names it' gridloom doctor
echo libabacus.so >no_drivers/abacus.icd
OCL_ICD_VENDORS=$work/no_drivers expect 1 'abacus.icd names a library that does not load' gridloom doctor
GRIDLOOM_CACHE_DIR=/dev/null/cache expect 0 'cannot be written' gridloom doctor
grep -q 'a sort *ok' output || fail 'the doctor ran no test' "$(cat output)"
grep -q 'It gives the same bits' output || fail 'the doctor does not speak of the same bits' "$(cat output)"

export GRIDLOOM_CACHE_MB=0
expect 0 '^\[ 1/[12]\] loop\..*(stays|->)' gridloom tune loop --elements 100000
GRIDLOOM_DEVICE=cpu expect 0 'nothing to tune' gridloom tune sort
expect 0 '^gridloom tuning 1$' cat cache/*.tuning
echo 'loop.group_size = many' | tee -a cache/*.tuning >/dev/null
expect 0 'ignoring .*tuning: line 19' gridloom doctor
expect 0 'back to the defaults' gridloom tune --reset
expect 0 'it had no tuning' gridloom tune --reset
unset GRIDLOOM_CACHE_MB

mkdir 'my headers'
echo 'typedef REAL real;' >'my headers/real.cl'
printf '#include <real.cl>\nkernel void k(global const real* x, int n) {}\n' >good.cl
expect 0 '^kernel void k\(global const real\* x, int n\)$' gridloom build -I 'my headers' -D REAL=float good.cl
expect 1 'real.cl:1:.*REAL' gridloom build good.cl -I 'my headers'
expect 1 'good.cl:1:.*cannot find real.cl' gridloom build good.cl
echo 'kernel void k(global int* x) { *x = SQR(3); }' >macro.cl
GRIDLOOM_CACHE_MB=0 expect 0 '^kernel void k' gridloom build -D'SQR(x)=((x)*(x))' macro.cl
GRIDLOOM_CACHE_MB=0 expect 1 'does not accept the flag "-cl-std=CL9"' gridloom build --flag=-cl-std=CL9 macro.cl
expect 1 'missing.cl: No such file' gridloom build missing.cl

echo kept >cache/notes.txt
expect 0 '^entries: 1$' gridloom cache
expect 0 '^removed: 1$' gridloom cache clear
expect 0 '^entries: 0$' gridloom cache show
expect 0 kept cat cache/notes.txt

# A filled cache serves an application that has moved.
mkdir made installed
echo '#define VALUE 7' >made/value.cl
printf '#include "value.cl"\nkernel void k(global int* x) { *x = VALUE; }\n' >made/k.cl
expect 0 '^kernel void k' gridloom cache fill made/kernels -- gridloom build made/k.cl --fast-math
[[ $(stat -c %a made/kernels/*) == 644 ]] || fail 'the filled cache is not one entry that all may read'
expect 1 'Could not run no_such_command' gridloom cache fill made/kernels -- no_such_command
expect 0 '^entries: 0$' gridloom cache
mv made/* installed
GRIDLOOM_SHIPPED_CACHE=installed/kernels expect 0 '^kernel void k' gridloom build installed/k.cl --fast-math
expect 0 '^entries: 0$' gridloom cache
GRIDLOOM_SHIPPED_CACHE=made/kernels expect 0 'made/kernels is no folder' gridloom build installed/k.cl
