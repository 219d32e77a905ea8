#!/usr/bin/env bash
# Partitioned arrays and the NAS kernels over one to three ranks, and the heat sample over ranks and devices.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0 POCL_DEVICES='pthread pthread'
# Open MPI's settings for a small machine, such as a container.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_btl_vader_single_copy_mechanism=none

ranks() { timeout 200 "$MPIEXEC" -n "$@"; }

for count in 1 2 3; do GRIDLOOM_TEST_MPI=1 expect 0 'All tests passed' ranks $count gridloom_tests '[ranks]'; done

if command -v npb >/dev/null; then
  for kernel in ep is cg mg; do
    expect 0 '^verified: yes$' npb $kernel
    value=$(grep '^value:' output)
    for count in 1 2 3; do
      expect 0 "^ranks: $count$" ranks $count npb $kernel
      grep -qxF "$value" output || fail "npb $kernel has other bits on $count ranks than $value" "$(cat output)"
    done
  done
  expect 1 'ft works on one device' ranks 2 npb ft
fi

command -v heat_mpi >/dev/null || exit 0
size=(--size '13,10,21' --steps 20)
expect 0 '^checksum: [0-9a-f]{16}$' heat "${size[@]}"
checksum=$(grep checksum output)
for count in 1 2 3; do
  expect 0 "^$checksum$" heat "${size[@]}" --devices $count
  expect 0 "^$checksum$" ranks $count heat_mpi "${size[@]}"
  grep -q "^members: $count$" output || fail "heat_mpi did not use $count ranks"
done
expect 0 checksum heat --size '13,10,21' --steps 21
[[ $(grep checksum output) != "$checksum" ]] || fail 'the checksum does not follow the field'
expect 0 '^checksum' ranks 3 heat_mpi --size 1,4,4
expect 1 'matches.*abacus' ranks 1 heat_mpi : -n 1 heat_mpi --devices abacus
expect 1 'matches.*abacus' ranks 1 heat_mpi : -n 1 env GRIDLOOM_DEVICE=abacus heat_mpi
