#!/usr/bin/env bash
# Programs written against each release, and files that it wrote, work with today's library.
# With a third argument, "native", nothing runs under Oclgrind.
source "$(dirname "$0")/common.sh"
export LD_LIBRARY_PATH=${LIBRARY%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
unset GRIDLOOM_CACHE_MB GRIDLOOM_CHECK GRIDLOOM_TRACE
compile=("$CXX" -std=c++20 -O0 -ffp-contract=off -I"$source_dir/runtime/include")
read -ra mpi_flags <<<"${MPI_FLAGS-}"

# quickly COMMAND...: for commands that build many kernels, which Oclgrind does several times as fast as PoCL.
if [[ ${3-} != native ]] && command -v oclgrind >/dev/null; then
  quickly() { GRIDLOOM_DEVICE=Oclgrind oclgrind "$@"; }
else
  quickly() { "$@"; }
fi

for release in "$source_dir"/tests/releases/*/; do (
  cp -r "${release%/}" "$work"
  cd "$work/$(basename "$release")"
  mkdir bin
  for file in *.cpp; do
    if ! grep -q '<gridloom/mpi.hpp>' "$file"; then
      "${compile[@]}" "$file" "$LIBRARY" -lOpenCL -pthread -o "bin/${file%.cpp}"
    elif [[ -n ${MPI_FLAGS-} ]]; then
      "${compile[@]}" "${mpi_flags[@]}" -fsyntax-only "$file"
    fi
  done
  PATH=$PWD/bin:$PATH
  # shellcheck source=/dev/null
  source run.sh
) done
