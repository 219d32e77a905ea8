// Reduce, scan and broadcast within a work-group of any size and shape.
//
//   kernel void totals(global const float* x, global float* out, local float* scratch) {
//     const float total = loom_group_reduce_add_float(x[get_global_id(0)], scratch);
//     if (loom_local_id() == 0) out[get_group_id(0)] = total;
//   }
//
// For OP in add, min and max, and T in int, uint, long, ulong, float and double:
//
//   T loom_group_reduce_OP_T(T value, local T* scratch)          all values joined, in every work-item
//   T loom_group_inclusive_scan_OP_T(T value, local T* scratch)  those up to this work-item's
//   T loom_group_exclusive_scan_OP_T(T value, local T* scratch)  those before it, or the identity
//   T loom_group_broadcast_T(T value, uint from, local T* scratch)
//
// Every work-item of the group must make the call, as for barrier(). `scratch` has an element for each, and is free
// again on return. Values are joined as a tree of adjacent pairs in the order of loom_local_id(), so a join need not
// commute, and a group of one size gives the same bits on every device. NaN propagates through min and max.
#ifndef LOOM_GROUP_CL
#define LOOM_GROUP_CL

// The work-item's place in its group, with dimension 0 counting fastest.
static inline uint loom_local_id(void) {
  return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}
static inline uint loom_local_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// Defines loom_group_reduce_NAME, loom_group_inclusive_scan_NAME and loom_group_exclusive_scan_NAME for any type T,
// structs included, and any associative function or macro JOIN(a, b).
#define LOOM_DEFINE_GROUP_OPERATOR(NAME, T, JOIN, IDENTITY)                                                \
  LOOM_DEFINE_SHUFFLE_(loom_shuffle_##NAME, T)                                                             \
  LOOM_INLINE T loom_group_reduce_##NAME(T value, local T* scratch) {                                      \
    const uint id = loom_local_id(), size = loom_local_size(), width = loom_shuffle_width();               \
    for (uint d = 1; d < width; d *= 2) {                                                                  \
      const T right = loom_shuffle_##NAME(value, (id + d < size ? id + d : id) & (width - 1));             \
      if (id + d < size) value = JOIN(value, right);                                                       \
    }                                                                                                      \
    if ((id & (width - 1)) == 0) scratch[id / width] = value;                                              \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                          \
    for (uint d = 1, count = (size + width - 1) / width; d < count; d *= 2) {                              \
      if (2 * d * id + d < count) {                                                                        \
        const T left = scratch[2 * d * id], right = scratch[2 * d * id + d];                               \
        scratch[2 * d * id] = JOIN(left, right);                                                           \
      }                                                                                                    \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                        \
    }                                                                                                      \
    value = scratch[0];                                                                                    \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                          \
    return value;                                                                                          \
  }                                                                                                        \
  /* At each level, the upper half of every aligned block joins the total of its lower half. */            \
  LOOM_INLINE T loom_group_inclusive_scan_##NAME(T value, local T* scratch) {                              \
    const uint id = loom_local_id(), size = loom_local_size(), width = loom_shuffle_width();               \
    for (uint d = 1; d < width; d *= 2) {                                                                  \
      const T left = loom_shuffle_##NAME(value, ((id & d) != 0 ? (id & ~(d - 1)) - 1 : id) & (width - 1)); \
      if ((id & d) != 0) value = JOIN(left, value);                                                        \
    }                                                                                                      \
    for (uint d = width; d < size; d *= 2) {                                                               \
      if ((id & (2 * d - 1)) == d - 1) scratch[id] = value;                                                \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                        \
      if ((id & d) != 0) {                                                                                 \
        const T left = scratch[(id & ~(d - 1)) - 1];                                                       \
        value = JOIN(left, value);                                                                         \
      }                                                                                                    \
    }                                                                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                          \
    return value;                                                                                          \
  }                                                                                                        \
  LOOM_INLINE T loom_group_exclusive_scan_##NAME(T value, local T* scratch) {                              \
    const uint id = loom_local_id();                                                                       \
    value = loom_group_inclusive_scan_##NAME(value, scratch);                                              \
    scratch[id] = value;                                                                                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                          \
    value = IDENTITY;                                                                                      \
    if (id > 0) value = scratch[id - 1];                                                                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                          \
    return value;                                                                                          \
  }

// Defines loom_group_broadcast_NAME for any type T.
#define LOOM_DEFINE_GROUP_BROADCAST(NAME, T)                                        \
  LOOM_INLINE T loom_group_broadcast_##NAME(T value, uint from, local T* scratch) { \
    if (loom_local_id() == from) scratch[0] = value;                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                                   \
    value = scratch[0];                                                             \
    barrier(CLK_LOCAL_MEM_FENCE);                                                   \
    return value;                                                                   \
  }

// The rest of this file is implementation.

#include <gridloom/detail/sub_group.cl>

#define LOOM_ADD_(a, b) ((a) + (b))
#define LOOM_MIN_(a, b) ((b) < (a) || (b) != (b) ? (b) : (a))
#define LOOM_MAX_(a, b) ((b) > (a) || (b) != (b) ? (b) : (a))
#define LOOM_DEFINE_GROUP_TYPE_(T, LOWEST, HIGHEST)          \
  LOOM_DEFINE_GROUP_OPERATOR(add_##T, T, LOOM_ADD_, 0)       \
  LOOM_DEFINE_GROUP_OPERATOR(min_##T, T, LOOM_MIN_, HIGHEST) \
  LOOM_DEFINE_GROUP_OPERATOR(max_##T, T, LOOM_MAX_, LOWEST)  \
  LOOM_DEFINE_GROUP_BROADCAST(T, T)

LOOM_DEFINE_GROUP_TYPE_(int, INT_MIN, INT_MAX)
LOOM_DEFINE_GROUP_TYPE_(uint, 0, UINT_MAX)
LOOM_DEFINE_GROUP_TYPE_(long, LONG_MIN, LONG_MAX)
LOOM_DEFINE_GROUP_TYPE_(ulong, 0, ULONG_MAX)
LOOM_DEFINE_GROUP_TYPE_(float, -INFINITY, INFINITY)
#if LOOM_FP64
LOOM_DEFINE_GROUP_TYPE_(double, -INFINITY, INFINITY)
#endif

#endif
