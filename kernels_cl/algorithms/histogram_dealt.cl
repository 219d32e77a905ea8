// A histogram with more bins than local memory has counters for, in two passes. A *bucket* is LOOM_COUNTERS
// consecutive bins, and there are at most LOOM_BUCKETS.
//
// 1. loom_deal puts each tile of LOOM_TILE elements in the order of their buckets, and keeps only each one's place in
//    its bucket. A tile stays in its own part of `dealt`, so no tile waits for another. `bounds` has a row for each
//    tile, with the start of each bucket's run and then the end.
// 2. loom_count_dealt gives a work-group one bucket's runs in a *slice* of the tiles. A bucket has a slice for each
//    `quota` elements, so that uneven data is still spread over the device.
#include <algorithms/bins.cl>
#include <gridloom/group.cl>

#define LOOM_DEALT_PARAMETERS \
  LOOM_BIN_PARAMETERS, long first, int count, int buckets, LOOM_OUTPUT(dealt), LOOM_OUTPUT(bounds), LOOM_OUTPUT(totals)
#define LOOM_FOR_GROUP(k, begin, end) for (int k = (begin) + get_local_id(0); k < (end); k += LOOM_GROUP)
#define LOOM_FENCE() \
  if (LOOM_GROUP > 1) barrier(CLK_LOCAL_MEM_FENCE)

// Replaces each value with the sum of those before it. Every work-item must call it, and the values must be complete.
LOOM_INLINE void loom_sum_before(local uint* values, int count, local uint* scratch) {
  const int each = (count + LOOM_GROUP - 1) / LOOM_GROUP, begin = get_local_id(0) * each,
            end = min(begin + each, count);
  uint sum = 0;
#if LOOM_GROUP > 1
  for (int k = begin; k < end; ++k) sum += values[k];
  sum = loom_group_inclusive_scan_add_uint(sum, scratch) - sum;
#endif
  for (int k = begin; k < end; ++k) {
    const uint value = values[k];
    values[k] = sum;
    sum += value;
  }
  LOOM_FENCE();
}

// The last place whose value is at most `most`. The first value is 0, and none is less than the one before.
LOOM_INLINE int loom_last_up_to(local const uint* values, int count, uint most) {
  int place = 0;
  for (int left = count; left > 1; left -= left / 2) place += values[place + left / 2] <= most ? left / 2 : 0;
  return place;
}

#if LOOM_GROUP == 1
#define LOOM_INCREMENT(counter) ((counter)++)
#else
#define LOOM_INCREMENT(counter) atomic_inc(&(counter))
#endif

// A work-group takes `run` tiles. Together they also clear the first `cleared` counts of the result.
LOOM_KERNEL void loom_deal(LOOM_DEALT_PARAMETERS, int run, int cleared) {
  const loom_bins bins = LOOM_GIVEN_BINS;
  local ushort8 ordered[LOOM_TILE / 8];
  // Values outside all bins go to one more bucket, which nothing reads.
  local uint next[LOOM_BUCKETS + 1];
  local uint scratch[LOOM_GROUP];
  const uint none = buckets * LOOM_COUNTERS;
#if LOOM_GROUP == 1
  local uint found[LOOM_TILE];
  local uint sums[LOOM_BUCKETS];
  for (int bucket = 0; bucket < buckets; ++bucket) sums[bucket] = 0;
#define LOOM_EACH_FOUND(k) _Pragma("unroll 4") for (int k = 0; k < LOOM_TILE; ++k)
#else
  uint found[LOOM_TILE / LOOM_GROUP];
#define LOOM_EACH_FOUND(k) LOOM_EACH(k, LOOM_TILE / LOOM_GROUP)
#endif
  const int share = (cleared + get_num_groups(0) - 1) / get_num_groups(0), own = get_group_id(0) * share;
  LOOM_FOR_GROUP(k, own, min(own + share, cleared)) bins.results[k] = 0;

  int tile = get_group_id(0) * run;
  do {
    global const LOOM_T* x = LOOM_ARRAY(const LOOM_T, x) + first + (long)tile * LOOM_TILE;
    const int length = min(count - tile * LOOM_TILE, LOOM_TILE);
    LOOM_FOR_GROUP(bucket, 0, buckets + 1) next[bucket] = 0;
#if LOOM_GROUP == 1
    int done = 0;
    for (; done + LOOM_BLOCK <= length; done += LOOM_BLOCK) {
      uint block[LOOM_BLOCK];
      loom_find_bins(&bins, x + done, none, block);
      LOOM_INDEPENDENT for (int k = 0; k < LOOM_BLOCK; ++k) found[done + k] = block[k];
#pragma unroll 8
      for (int k = 0; k < LOOM_BLOCK; ++k) ++next[block[k] / LOOM_COUNTERS];
    }
    for (; done < LOOM_TILE; ++done) {
      found[done] = done < length && loom_has_bin(&bins, x[done]) ? loom_bin_of(&bins, x[done]) : none;
      ++next[found[done] / LOOM_COUNTERS];
    }
    for (int bucket = 0; bucket < buckets; ++bucket) sums[bucket] += next[bucket];
#else
    LOOM_EACH_FOUND(k) {
      const int at = k * LOOM_GROUP + get_local_id(0);
      const LOOM_T value = x[min(at, length - 1)];
      const bool inside = (at < length) & loom_has_bin(&bins, value);
      const uint bin = loom_bin_of(&bins, inside ? value : lowest);
      found[k] = inside ? bin : none;
    }
    LOOM_FENCE();
    LOOM_EACH_FOUND(k) if (found[k] != none) LOOM_INCREMENT(next[found[k] / LOOM_COUNTERS]);
    LOOM_FENCE();
    LOOM_FOR_GROUP(bucket, 0, buckets) {
      if (next[bucket] != 0) atomic_add(LOOM_ARRAY(uint, totals) + bucket, next[bucket]);
    }
#endif
    loom_sum_before(next, buckets + 1, scratch);
    LOOM_FOR_GROUP(bucket, 0, buckets + 1) LOOM_ARRAY(ushort, bounds)[tile * (buckets + 1) + bucket] = next[bucket];
    const int eights = (next[buckets] + 7) / 8;
    LOOM_FENCE();
    LOOM_EACH_FOUND(k) {
      const uint bin = found[k];
      if (LOOM_GROUP == 1 || bin != none)
        ((local ushort*)ordered)[LOOM_INCREMENT(next[bin / LOOM_COUNTERS])] = bin % LOOM_COUNTERS;
    }
    LOOM_FENCE();
    global ushort8* to = LOOM_ARRAY(ushort8, dealt) + (long)tile * (LOOM_TILE / 8);
    LOOM_FOR_GROUP(k, 0, eights) LOOM_STREAM(ordered[k], to + k);
  } while (LOOM_GROUP == 1 && ++tile % run != 0 && tile * LOOM_TILE < count);
#if LOOM_GROUP == 1
  for (int bucket = 0; bucket < buckets; ++bucket) atomic_add(LOOM_ARRAY(uint, totals) + bucket, sums[bucket]);
#endif
}

// Counts a bucket's elements in some tiles. `bounds` points at the bucket's in the first tile.
#if LOOM_GROUP == 1

LOOM_INLINE void loom_count_runs(global const ushort* dealt, global const ushort* bounds, int pitch, int begin, int end,
                                 local uint* counters, local uint* room, local uint* scratch) {
  for (int tile = begin; tile < end; ++tile) {
    // The runs lie too far apart for the hardware to foresee, so fetch the first lines of a later one.
    enum { in_line = 32, most = 32 * in_line };
    const int ahead = min(tile + 2, end - 1), start = bounds[ahead * pitch], stop = bounds[ahead * pitch + 1];
    LOOM_PREFETCH(bounds + (tile + 8) * pitch);
    for (int k = start & -in_line; k < min(start + most, stop); k += in_line)
      LOOM_PREFETCH(dealt + (long)ahead * LOOM_TILE + k);
    global const ushort* places = dealt + (long)tile * LOOM_TILE;
#pragma unroll 4
    for (long k = bounds[tile * pitch], last = bounds[tile * pitch + 1]; k < last; ++k) ++counters[places[k]];
  }
}

#else

// Each work-item looks one run up. The aligned eights that those runs touch are then shared out evenly. `room`
// holds how many eights come before each run, and then each run's two bounds in one word.
LOOM_INLINE void loom_count_runs(global const ushort* dealt, global const ushort* bounds, int pitch, int begin, int end,
                                 local uint* counters, local uint* room, local uint* scratch) {
  const int id = get_local_id(0);
  local uint* runs = room + LOOM_GROUP + 1;
  for (; begin < end; begin += LOOM_GROUP) {
    const int tile = min(begin + id, end - 1);
    const uint start = bounds[tile * pitch], stop = bounds[tile * pitch + 1];
    const uint eights = begin + id < end && start != stop ? (stop + 7) / 8 - start / 8 : 0;
    const uint through = loom_group_inclusive_scan_add_uint(eights, scratch);
    if (id == 0) room[0] = 0;
    room[id + 1] = through;
    runs[id] = start | stop << 16;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint number = id, all = room[LOOM_GROUP]; number < all; number += LOOM_GROUP) {
      const int run = loom_last_up_to(room, LOOM_GROUP, number);
      const uint low = runs[run] & 0xffff, high = runs[run] >> 16, at = low / 8 + number - room[run];
      const uint4 pairs = ((global const uint4*)dealt)[(begin + run) * (LOOM_TILE / 8) + at];
      const ushort8 places = as_ushort8(pairs);
      LOOM_EACH(k, 8)
        if (8 * at + k - low < high - low) atomic_inc(counters + places[k]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

#endif

LOOM_KERNEL void loom_count_dealt(LOOM_DEALT_PARAMETERS, uint quota) {
  const loom_bins bins = LOOM_GIVEN_BINS;
  local uint counters[LOOM_COUNTERS];
  local uint room[LOOM_BUCKETS > 2 * LOOM_GROUP ? LOOM_BUCKETS + 1 : 2 * LOOM_GROUP + 1];
  local uint scratch[LOOM_GROUP];
  // Group g takes slice g of all. First `room` gets the number of slices before each bucket.
  LOOM_FOR_GROUP(k, 0, buckets + 1) room[k] = k < buckets ? (LOOM_ARRAY(uint, totals)[k] + quota - 1) / quota : 0;
  LOOM_FENCE();
  loom_sum_before(room, buckets + 1, scratch);
  const int bucket = loom_last_up_to(room, buckets + 1, get_group_id(0));
  if (bucket == buckets) return;
  const long slice = get_group_id(0) - room[bucket], slices = room[bucket + 1] - room[bucket];
  const long tiles = (count + LOOM_TILE - 1) / LOOM_TILE;
  LOOM_FOR_GROUP(k, 0, LOOM_COUNTERS) counters[k] = 0;
  LOOM_FENCE();
  loom_count_runs(LOOM_ARRAY(const ushort, dealt), LOOM_ARRAY(const ushort, bounds) + bucket, buckets + 1,
                  slice * tiles / slices, (slice + 1) * tiles / slices, counters, room, scratch);
  const int used = min(bin_count - bucket * LOOM_COUNTERS, LOOM_COUNTERS);
  if (LOOM_GROUP == 1 && slices == 1) {
    global ulong* own = bins.results + bucket * LOOM_COUNTERS;
    LOOM_INDEPENDENT for (int k = 0; k < used; ++k) own[k] += counters[k];
  } else {
    LOOM_FOR_GROUP(k, 0, used) loom_add_to_result(&bins, bucket * LOOM_COUNTERS + k, counters[k]);
  }
}
