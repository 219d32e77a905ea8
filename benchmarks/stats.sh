#!/usr/bin/env bash
# Usage: stats.sh STATS
# The stats sample against NumPy on a cached file, and its peak memory on long streams. It needs GNU time.
set -euo pipefail
stats=$1
python=${PYTHON:-/usr/bin/python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure FORMAT COMMAND...: prints GNU time's figure, and leaves the command's output in a file.
measure() { /usr/bin/time -f "$1" -o "$work/figure" "${@:2}" >"$work/output" && cat "$work/figure"; }
median_seconds() { for _ in 1 2 3 4 5; do measure %e "$@"; done | sort -n | sed -n 3p; }
field() { sed -n "s/^$1: //p" "$work/output"; }

for type in float32 float64 int16; do
  "$python" -c "import numpy as np; np.save('$work/x.npy', (np.random.default_rng(1).random(2**28, np.float32) * 1000).astype('$type'))"
  ours=$(median_seconds "$stats" "$work/x.npy")
  variance=$(field variance)
  theirs=$(median_seconds "$python" -c "import numpy as np; x = np.load('$work/x.npy')
print(f'count: {x.size}\nsum: {x.sum()}\nmean: {x.mean()}\nvariance: {x.var()}\nmin: {x.min()}\nmax: {x.max()}')")
  awk -v type=$type -v ours="$ours" -v theirs="$theirs" -v a="$variance" -v b="$(field variance)" 'BEGIN {
    printf "stats, 2^28 %s: %.2f s; NumPy %.2f s; ratio %.2f, target 2\n", type, ours, theirs, theirs / ours
    if ((a - b) ^ 2 > 1e-6 * b ^ 2) { print "WRONG RESULT: variance " a " against " b; exit 1 } }'
done

peak_on() {
  head -c "$1" /dev/zero | tr '\0' '\1' | measure %M "$stats" --type uint8 --chunk "$2"
  [[ $(field sum) == "$1" ]] || { echo "WRONG RESULT: $(field sum)" >&2 && exit 1; }
}
peak_on 5000 1024 >/dev/null
driver=$(peak_on 5000 1024)
for count in 429496730 4294967299; do
  peak=$(peak_on $count 0)
  echo "stats, a stream of $count: $(((peak - driver) / 1024)) MiB beyond the $((driver / 1024)) of a tiny input, target 256"
done
