#!/usr/bin/env bash
# Usage: drivers.sh BUILD_FOLDER [DRIVER...]
# Runs the test cases on each driver that can be found, and under small GPUs' limits, and prints a table. With
# micromamba on the PATH, conda-forge's drivers are installed into the build folder first. A name such as
# intel:16 runs the algorithms' cases with sub-groups of that width.
set -uo pipefail
build=$(realpath "$1")
wanted=("${@:2}")
((${#wanted[@]})) || wanted=(pocl pocl7 pocl7:{16,64} intel intel:{8,32} rusticl oclgrind nvidia amd intel-gpu mobile desktop)
jobs=${GRIDLOOM_JOBS:-$(getconf _NPROCESSORS_ONLN)}
logs=$build/drivers
mkdir -p "$logs"
listed=${OCL_ICD_FILENAMES-}
unset OCL_ICD_FILENAMES GRIDLOOM_DEVICE GRIDLOOM_TEST_LIMITS

# from_conda NAME PACKAGE
from_conda() {
  [[ -d $logs/$1 ]] || micromamba create -y -q -p "$logs/$1" -c conda-forge --override-channels "$2" >/dev/null 2>&1 || return
  export OCL_ICD_VENDORS=$logs/$1/etc/OpenCL/vendors
}

# by_library NAME LIBRARY
by_library() {
  export OCL_ICD_VENDORS=$logs/$1
  mkdir -p "$OCL_ICD_VENDORS"
  echo "$2" >"$OCL_ICD_VENDORS/only.icd"
  # Some loaders heed only this list.
  [[ -z $listed ]] || export OCL_ICD_FILENAMES=$2
}

choose() {
  case $1 in
    pocl) by_library "$1" libpocl.so.2 ;;
    pocl7) from_conda "$1" 'pocl-cpu>=7' ;;
    intel) from_conda "$1" intel-opencl-rt && export LD_LIBRARY_PATH=$logs/$1/lib ;;
    rusticl) by_library "$1" libRusticlOpenCL.so.1 && cases=(-R '_test$') && export RUSTICL_ENABLE=${RUSTICL_ENABLE:-llvmpipe} ;;
    oclgrind) command -v oclgrind >/dev/null && wrapper=(oclgrind) && cases=(-R _oclgrind) ;;
    nvidia) by_library "$1" libnvidia-opencl.so.1 ;;
    amd) by_library "$1" libamdocl64.so ;;
    intel-gpu) by_library "$1" /usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so ;;
    mobile | desktop) by_library "$1" libpocl.so.2 && export GRIDLOOM_TEST_LIMITS=$1 ;;
    *) echo "There is no driver called $1" >&2 && exit 2 ;;
  esac
}

row() { printf '%-10s %-28.28s %6s %6s %-9s %s\n' "$@"; }

# Prints a row, and gives 1 if a test failed. Call it in a subshell.
try_driver() {
  local wrapper=() cases=(-R '_test$|^same_bits$') log=$logs/$1.log found status=0
  if [[ $1 == *:* ]]; then
    export GRIDLOOM_SUB_GROUP_SIZE=${1#*:}
    cases=(-R '^(histogram|merge_sort|reduce|reduce_lines|scan|segments|select|sort)_test$')
  fi
  choose "${1%:*}" && found=$("${wrapper[@]}" "$build/bin/gridloom_tests" 'a fixed data set*' 2>&1)
  [[ ${found-} == *'driver '* && $found != *'No OpenCL device'* ]] || { row "$1" 'not found' - - - '' && return; }
  ctest --test-dir "$build" --parallel "$jobs" "${cases[@]}" --verbose >"$log" 2>&1 || status=1
  row "$1" "$(sed -n 's/^ *driver //p' <<<"$found")" "$(grep -c 'Test *#.* Passed ' "$log")" \
    "$(grep -c 'Test *#.*\*\*\*' "$log")" "$(sed -n 's/^ *bits //p' <<<"$found")" \
    "$(sed -n 's/.*skipped: the device lacks //p' "$log" | sort -u | paste -sd, | sed 's/,/, /g')"
  return $status
}

row driver version passed failed 'sum' 'skipped for lack of'
failed=0
for driver in "${wanted[@]}"; do (try_driver "$driver") || failed=1; done
echo "Passed and failed count test files. The logs are in $logs."
exit $failed
