#!/usr/bin/env bash
# The gridloom command.
source "$(dirname "$0")/common.sh"

expect 0 '\[default\]' gridloom devices
expect 0 'build' gridloom --help
GRIDLOOM_DEVICE=abacus expect 1 'GRIDLOOM_DEVICE="abacus"' gridloom devices
mkdir no_drivers
OCL_ICD_VENDORS=$work/no_drivers expect 1 'No OpenCL device found.*pocl-opencl-icd' gridloom devices

mkdir 'my headers'
echo 'typedef REAL real;' >'my headers/real.cl'
printf '#include <real.cl>\nkernel void k(global const real* x, int n) {}\n' >good.cl
expect 0 '^kernel void k\(global const real\* x, int n\)$' gridloom build -I 'my headers' -D REAL=float good.cl
expect 1 'real.cl:1:.*REAL' gridloom build good.cl -I 'my headers'
expect 1 'good.cl:1:.*cannot find real.cl' gridloom build good.cl
expect 1 'missing.cl: No such file' gridloom build missing.cl

echo kept >cache/notes.txt
expect 0 '^entries: 1$' gridloom cache
expect 0 '^removed: 1$' gridloom cache clear
expect 0 '^entries: 0$' gridloom cache show
expect 0 kept cat cache/notes.txt
