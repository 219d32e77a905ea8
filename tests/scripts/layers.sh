#!/usr/bin/env bash
# The rooms of runtime/src depend on each other in one direction only, by their includes and by their linked symbols,
# and dependencies stay out of the public headers.
#
# OBJECTS names a file that lists the library's object files, and NM the program that reads them. Without OBJECTS, as in
# a unity build, symbols are not checked.
source "$(dirname "$0")/common.sh"

# A room may use the rooms on its line, and whatever those may use. They must come above it, so there is no cycle.
# `embedded` is the generated file that holds the text of kernels_cl.
table='
embedded:
base:
ir: base
passes: ir
emit: ir
paths: ir
record: paths
plan: base
driver: base
queue: driver
memory: queue
program: driver plan embedded
stream: memory record
array: stream
value: record array
launch: program value passes emit
pipeline: queue
algorithm: launch
graph: algorithm
cluster: algorithm
mpi: cluster
'

# Reads a table, and prints each pair "ROOM USED" that it allows.
allowed_pairs() {
  local room uses used
  local -A reach
  while IFS=: read -r room uses; do
    [[ $room ]] || continue
    [[ ! -v reach[$room] ]] || fail "the table of rooms has two lines for $room"
    local all=$room
    for used in $uses; do
      [[ -v reach[$used] ]] || fail "$room may use $used, which is not above it in the table; rooms must form no cycle"
      all+=" ${reach[$used]}"
    done
    reach[$room]=$(tr ' ' '\n' <<<"$all" | sort -u | xargs)
    for used in ${reach[$room]}; do echo "$room $used"; done
  done
}

# Reads paths of object files, and prints "ROOM/FILE<tab>TYPE<tab>SYMBOL" for each of their external gridloom symbols.
list_symbols() {
  local object file
  grep -E '\.(o|obj)$' | grep -v cmake_pch | while read -r object; do
    case ${object##*.dir/} in
      *_embedded/*) file=embedded/${object##*/} ;;
      *) file=$(basename "$(dirname "$object")")/${object##*/} ;;
    esac
    # The precompiled header puts OpenCL's bindings, and so a call of driver_is_off_limits(), in every object.
    "$NM" -g -C "$object" | awk -v file="${file%.*}" '/gridloom::/ && !/driver_is_off_limits/ && match($0, / [A-Za-z] /) {
      print file "\t" substr($0, RSTART + 1, 1) "\t" substr($0, RSTART + 3)
    }'
  done
}

# check_symbols LIST: each undefined symbol has a definition in a room that its user may use.
check_symbols() {
  awk -F '\t' '
    function room(file) { sub("/.*", "", file); return file }
    FILENAME == "allowed" { allowed[$0]; next }
    $2 ~ /[Uvw]/ { user[++count] = $1; symbol[count] = $3; next }
    { definers[$3] = definers[$3] " " $1 }
    END {
      for (k = 1; k <= count; ++k) {
        places = split(definers[symbol[k]], place, " ")
        fine = 0
        for (p = 1; p <= places; ++p) fine += (room(user[k]) " " room(place[p])) in allowed
        if (fine) continue
        failed = 1
        if (places == 0) print user[k] " uses " symbol[k] ", which no room defines"
        else print user[k] " uses " symbol[k] " of " place[1] ", but " room(user[k]) " may not use " room(place[1])
      }
      exit failed
    }' allowed "$1"
}

allowed_pairs <<<"$table" >allowed
(allowed_pairs <<<$'a: b\nb: a') >output 2>&1 && fail 'a table with a cycle was accepted'

for folder in "$source_dir"/runtime/src/*/; do
  room=$(basename "$folder")
  grep -qx "$room $room" allowed || fail "runtime/src/$room is not in the table of rooms in $0"
  for file in "$folder"*; do
    sed -n 's,^#include "\([^"]*/.*\)".*,\1,p' "$file" | while read -r header; do
      grep -qx "$room ${header%%/*}" allowed ||
        fail "$room/${file##*/} includes $header, but $room may not use ${header%%/*}"
    done
  done
done

if [[ ${OBJECTS:-} ]]; then
  list_symbols <"$OBJECTS" >symbols
  check_symbols symbols >output ||
    fail "$(cat output)"$'\n''Move the definition to a lower room, or have the higher room pass in a function.'

  # The check itself works: it objects once a file that calls the queue is put below it.
  sed 's,^stream/shutdown,base/shutdown,' symbols >misplaced
  expect 1 '^base/shutdown.cpp uses .*drain_queues.* base may not use queue$' check_symbols misplaced
fi

cd "$source_dir/runtime"
if grep -rE '^#include ("|<.*[./])' include --exclude=interop.hpp --exclude=mpi.hpp | grep -v '<gridloom/'; then
  fail 'a public header includes a dependency'
fi
