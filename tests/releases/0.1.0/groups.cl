// <gridloom/group.cl> and <gridloom/atomic.cl>.
#include <gridloom/atomic.cl>
#include <gridloom/group.cl>

#define LAST(a, b) ((b) != 0 ? (b) : (a))
LOOM_DEFINE_GROUP_OPERATOR(last, short, LAST, 0)
LOOM_DEFINE_GROUP_BROADCAST(short, short)

// Each work-item holds its place plus 2, and the third writes what it gets.
#define WRITE(result)                     \
  {                                       \
    const int got = result;               \
    if (loom_local_id() == 2) *out = got; \
    ++out;                                \
  }
// A kernel for each operator, since PoCL takes many minutes to build one that has dozens of loops with barriers.
#define JOINS(NAME, T)                                                                          \
  kernel void NAME(global int* out, local long* scratch) {                                      \
    WRITE(loom_group_reduce_##NAME(loom_local_id() + 2, (local T*)scratch));                    \
    WRITE(loom_group_inclusive_scan_##NAME(loom_local_id() + 2, (local T*)scratch));            \
    WRITE(loom_group_exclusive_scan_##NAME(loom_local_id() + 2, (local T*)scratch));            \
    WRITE(loom_group_broadcast_##T(loom_local_id() + loom_local_size(), 3, (local T*)scratch)); \
  }
#define USE_GROUP(T) JOINS(add_##T, T) JOINS(min_##T, T) JOINS(max_##T, T)

USE_GROUP(int);
USE_GROUP(uint);
USE_GROUP(long);
USE_GROUP(ulong);
USE_GROUP(float);
USE_GROUP(double);
JOINS(last, short);

// Each writes the value that the update before it left.
#define USE_NUMBER(T)                               \
  loom_atomic_exchange_##T((global T*)cell, 5);     \
  *out++ = loom_atomic_add_##T((global T*)cell, 4); \
  *out++ = loom_atomic_sub_##T((global T*)cell, 1); \
  *out++ = loom_atomic_min_##T((global T*)cell, 3); \
  *out++ = loom_atomic_max_##T((global T*)cell, 7); \
  *out++ = loom_atomic_exchange_##T((global T*)cell, 12);
#define USE_INTEGER(T)                                              \
  USE_NUMBER(T)                                                     \
  *out++ = loom_atomic_and_##T((global T*)cell, 6);                 \
  *out++ = loom_atomic_or_##T((global T*)cell, 5);                  \
  *out++ = loom_atomic_xor_##T((global T*)cell, 3);                 \
  *out++ = loom_atomic_compare_exchange_##T((global T*)cell, 6, 1); \
  *out++ = *(global T*)cell;

kernel void updates(global int* out, global long* cell) {
  USE_INTEGER(int);
  USE_INTEGER(uint);
  USE_INTEGER(long);
  USE_INTEGER(ulong);
  USE_NUMBER(float);
  USE_NUMBER(double);
}
