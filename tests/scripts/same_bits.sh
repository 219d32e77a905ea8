#!/usr/bin/env bash
# Whole programs give these bits on every device that has denormals and exact division. It runs them on the default
# device, and then on Oclgrind if that is installed.
source "$(dirname "$0")/common.sh"
export GRIDLOOM_CACHE_MB=0

# holds CHECKSUM COMMAND...
holds() {
  expect 0 "^checksum: $1$" "${@:2}"
  # Oclgrind divides exactly, but does not say so.
  ! grep 'other bits' output | grep -v 'exact_division, which Oclgrind' || fail "${*:2} gives up the same bits"
}

all_hold() {
  holds aef461b90da103bd "$@" transport --count 3000
  holds 55649d0dfd3537d4 "$@" tiles --rows 3 --columns 33 --bodies 300
  holds 99347b6b5988cad5 "$@" heat --size 13,10,21 --steps 20
}

all_hold
if command -v oclgrind >/dev/null; then GRIDLOOM_DEVICE=Oclgrind GRIDLOOM_CHECK=1 all_hold oclgrind; fi
