#!/usr/bin/env bash
# Usage: oclgrind.sh OCLGRIND PROGRAM ARGUMENT...
# Oclgrind exits with 0 whatever it finds, so its log decides.
set -euo pipefail
log=$(mktemp)
trap 'head -60 "$log"; rm -f "$log"' EXIT
GRIDLOOM_DEVICE=Oclgrind GRIDLOOM_CACHE_MB=0 "$1" --data-races --uniform-writes --log "$log" "${@:2}"
[[ ! -s $log ]]
