// Copies on a GPU between arrays whose axes lie in different orders. A work-group takes up to LOOM_TURNS boxes of the
// array. It loads each in the source's order and stores it in the target's, by way of local memory, so that both
// coalesce. A work-item has the same LOOM_HELD elements of every box, and so works out their offsets only once.
#include <algorithms/words.cl>

// runtime/src/plan/box_plan.hpp describes these.
typedef struct {
  uint reciprocal, offset, number, coordinates;
} loom_side;

typedef struct {
  loom_side loads[6], stores[6];
  struct {
    long from, to;
    int boxes, extent;
  } rows[6];
  long lowest;
  uint first;
  int overlaps[2], volume, count, padding;
} loom_boxes;

// What a box's sides give for one of its elements.
typedef struct {
  uint offset, number, coordinates;
} loom_spot;

// Beyond a box's volume, a work-item gets the last element again.
#define LOOM_FIND_SPOTS(spots, sides, first)                \
  {                                                         \
    uint rest[LOOM_HELD];                                   \
    LOOM_EACH(k, LOOM_HELD) {                               \
      rest[k] = min(id + k * LOOM_GROUP, boxes.volume - 1); \
      spots[k] = (loom_spot){first, 0, 0};                  \
    }                                                       \
    LOOM_EACH(d, 6) {                                       \
      const loom_side side = boxes.sides[d];                \
      if (side.reciprocal == 0) break;                      \
      LOOM_EACH(k, LOOM_HELD) {                             \
        spots[k].offset += rest[k] * side.offset;           \
        spots[k].number += rest[k] * side.number;           \
        spots[k].coordinates += rest[k] * side.coordinates; \
        rest[k] = mul_hi(rest[k], side.reciprocal);         \
      }                                                     \
    }                                                       \
  }

// Where a box starts. Bit d of `moved` is set if it was moved back along row d.
typedef struct {
  long from, to, moved;
} loom_corner;

// Where the element that work-item `id` loads as its `k`th lies in local memory.
#define LOOM_PITCH (LOOM_GROUP + LOOM_GROUP / 32)
#define LOOM_PLACE(k, id) ((k)*LOOM_PITCH + (id) + (id) / 32 * boxes.padding)

LOOM_KERNEL void loom_permute(LOOM_INPUT(in), LOOM_OUTPUT(out), loom_boxes boxes) {
  local loom_element tile[LOOM_HELD * LOOM_PITCH];
  local loom_corner corners[LOOM_TURNS];
  const int id = get_local_id(0);
  const int turns = (boxes.count - 1 - (uint)get_group_id(0)) / (uint)get_num_groups(0) + 1;
  if (id < turns) {
    uint rest = get_group_id(0) + id * get_num_groups(0);
    loom_corner corner = {in_offset + boxes.lowest, out_offset, 0};
    LOOM_EACH(d, 6) {
      if (boxes.rows[d].boxes == 1) break;
      const int box = rest % (uint)boxes.rows[d].boxes;
      rest /= (uint)boxes.rows[d].boxes;
      const bool moved = d < 2 && box + 1 == boxes.rows[d].boxes;
      const long pass = (long)box * boxes.rows[d].extent - (moved ? boxes.overlaps[d % 2] : 0);
      corner.from += pass * boxes.rows[d].from;
      corner.to += pass * boxes.rows[d].to;
      corner.moved |= moved << d;
    }
    corners[id] = corner;
  }

  loom_spot loads[LOOM_HELD], stores[LOOM_HELD];
  LOOM_FIND_SPOTS(loads, loads, boxes.first)
  LOOM_FIND_SPOTS(stores, stores, 0)
  // A bit for each element that is not to be stored: never, or not by a box that was moved back along each row.
  uint beyond = 0, repeated[2] = {0, 0};
  LOOM_EACH(k, LOOM_HELD) {
    beyond |= (uint)(id + k * LOOM_GROUP >= boxes.volume) << k;
    LOOM_EACH(d, 2) repeated[d] |= (uint)((stores[k].coordinates >> 16 * d & 0xffff) < (uint)boxes.overlaps[d]) << k;
    stores[k].number = LOOM_PLACE(stores[k].number / LOOM_GROUP, stores[k].number % LOOM_GROUP);
  }

  barrier(CLK_LOCAL_MEM_FENCE);
#pragma nounroll
  for (int turn = 0; turn < turns; ++turn) {
    const loom_corner corner = corners[turn];
    loom_element held[LOOM_HELD];
    global const char* from = in_buffer + corner.from;
    global char* to = out_buffer + corner.to;
#if LOOM_PTX
    asm("" : "+l"(from), "+l"(to));  // Or the compiler keeps a 64-bit address for each element.
#endif
    LOOM_EACH(k, LOOM_HELD) held[k] = *(global const loom_element*)(from + loads[k].offset);
    barrier(CLK_LOCAL_MEM_FENCE);
    LOOM_EACH(k, LOOM_HELD) tile[LOOM_PLACE(k, id)] = held[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint idle = beyond | (corner.moved & 1 ? repeated[0] : 0) | (corner.moved & 2 ? repeated[1] : 0);
    LOOM_EACH(k, LOOM_HELD) held[k] = tile[stores[k].number];
    LOOM_EACH(k, LOOM_HELD) {
      if ((idle & 1 << k) == 0) *(global loom_element*)(to + stores[k].offset) = held[k];
    }
  }
}
