// Adds a lambda's terms to a Tally, in fixed point. runtime/src/algorithm/tally.hpp describes a cell. Sums of integers
// are exact, so no order changes them.
//
// With LOOM_COPIES, a launch may give each work-group a copy of a tally's digits, which is added to the cells at the
// end. That lies in local memory on a GPU. On a CPU it is global, and needs no atomics.
#include <gridloom/atomic.cl>

// Which 32-bit word of a 64-bit array is the one of this significance.
#ifdef __ENDIAN_LITTLE__
#define LOOM_WORD(k) (k)
#else
#define LOOM_WORD(k) ((k) ^ 1)
#endif

enum { LOOM_GOT_NAN = 1, LOOM_GOT_INFINITY = 2, LOOM_GOT_TOO_MUCH = 4, LOOM_RAN_AWAY = 8 };

#ifdef __clang__
#define LOOM_SELDOM(condition) __builtin_expect(condition, 0)
#else
#define LOOM_SELDOM(condition) (condition)
#endif

LOOM_INLINE void loom_note_fault(global ulong* cell, int digits, uint fault) {
  atomic_or((volatile global uint*)(cell + digits) + LOOM_WORD(1), fault);
}

LOOM_INLINE void loom_note_overflow(global ulong* cell, int digits, bool is_down) {
  const uint before = atomic_add((volatile global uint*)(cell + digits) + LOOM_WORD(0), is_down ? -1 : 1);
  if (before + (1u << 30) > 1u << 31) loom_note_fault(cell, digits, LOOM_RAN_AWAY);
}

// Adds a signed number of `count` words of type U, each of which is PART(k), and counts it if the sum overflows.
// FETCH_ADD(k, part) adds to one word of the sum, and gives what that held.
#define LOOM_ADD_WORDS(U, count, PART, FETCH_ADD)                                                                  \
  {                                                                                                                \
    const U sign = (U)1 << (8 * sizeof(U) - 1);                                                                    \
    U carry = 0;                                                                                                   \
    LOOM_EACH(k, (count)-1) {                                                                                      \
      const U part = PART(k) + carry;                                                                              \
      carry = (part < carry) | ((U)(FETCH_ADD(k, part) + part) < part);                                            \
    }                                                                                                              \
    const U top = PART((count)-1), sum = FETCH_ADD((count)-1, top + carry) + top + carry, old = sum - top - carry; \
    if (LOOM_SELDOM(((old ^ sum) & (top ^ sum)) >= sign)) loom_note_overflow(cell, digits, top >= sign);           \
  }
#define LOOM_DIGIT_(k) term[k]
#define LOOM_HALF_DIGIT_(k) (uint)(term[(k) / 2] >> (k) % 2 * 32)

LOOM_INLINE ulong loom_fetch_add(global ulong* to, ulong part) { return (*to += part) - part; }

LOOM_INLINE void loom_add_alone(global ulong* cell, int digits, const ulong* term, global ulong* to){
#define LOOM_ADD_ALONE_(k, part) loom_fetch_add(to + (k), part)
    LOOM_ADD_WORDS(ulong, digits, LOOM_DIGIT_, LOOM_ADD_ALONE_)}

LOOM_INLINE void loom_add_to_cell(global ulong* cell, int digits, const ulong* term) {
#if LOOM_ATOMICS64
#define LOOM_ADD_SHARED_(k, part) loom_atomic_add_ulong((volatile global ulong*)cell + (k), part)
  LOOM_ADD_WORDS(ulong, digits, LOOM_DIGIT_, LOOM_ADD_SHARED_)
#else
#define LOOM_ADD_SHARED_(k, part) atomic_add((volatile global uint*)cell + LOOM_WORD(k), part)
  LOOM_ADD_WORDS(uint, 2 * digits, LOOM_HALF_DIGIT_, LOOM_ADD_SHARED_)
#endif
}

// Where a CPU's copy is too large for a core's cache, each term waits its turn here while its cell is fetched.
#define LOOM_MOST_CACHED_DIGITS (1 << 17)
#define LOOM_WAITING 32
typedef struct {
  uint next;
  int indices[LOOM_WAITING];
  ulong terms[LOOM_WAITING][2];
} loom_waiting_terms;

// A work-group's copy of a tally. It has 0 cells if the launch gave none.
typedef struct {
#if LOOM_CONTIGUOUS
  global ulong* words;
  int cells;
  loom_waiting_terms* waiting;
#else
  local uint* words;
  int cells;
  // In place of that, all groups may share a copy for the terms within `small` of 0. Those are too few to overflow, so
  // nothing waits for their atomics' old values. A double's low digit must also end in clz(small) zeros. It is shifted
  // over those, and its sum then has no carry.
  global ulong* small_sums;
  ulong small;
#endif
} loom_copy;
#if LOOM_COPIES
#define LOOM_COPY_OF(array) c->copy##array
#else
#define LOOM_COPY_OF(array) ((loom_copy){0})
#endif

#if LOOM_ATOMICS64 && !LOOM_CONTIGUOUS
// Adds to two adjacent words.
LOOM_INLINE void loom_add_to_both(global ulong* words, ulong low, ulong high) {
  global ulong *first = words, *second = words + 1;
#if LOOM_PTX
  // One instruction's atomics on adjacent words cost as much as one. So two neighbouring lanes that are both here add
  // the even one's words together, and then the odd one's.
  uint lane, present;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  ulong word = lane % 2 != 0 ? low : high, place = (ulong)words;
  asm volatile(
      "{ .reg .b32 a, b, c, d; activemask.b32 %0; mov.b64 {a, b}, %1; mov.b64 {c, d}, %2;"
      "shfl.sync.bfly.b32 a, a, 1, 31, %0; shfl.sync.bfly.b32 b, b, 1, 31, %0;"
      "shfl.sync.bfly.b32 c, c, 1, 31, %0; shfl.sync.bfly.b32 d, d, 1, 31, %0;"
      "mov.b64 %1, {a, b}; mov.b64 %2, {c, d}; }"
      : "=r"(present), "+l"(word), "+l"(place));
  const bool has_partner = (present >> (lane ^ 1) & 1) != 0;
  if (has_partner && lane % 2 != 0) first = (global ulong*)place + 1, low = word;
  if (has_partner && lane % 2 == 0) second = (global ulong*)place, high = word;
#endif
  loom_atomic_add_ulong(first, low);
  loom_atomic_add_ulong(second, high);
}
#endif

LOOM_INLINE void loom_add_term(global ulong* cell, int digits, const ulong* term, loom_copy copy, long index) {
#if LOOM_ATOMICS64 && !LOOM_CONTIGUOUS
  const bool is_small = term[digits - 1] + copy.small < 2 * copy.small;
  if (digits == 1 && is_small) {
    loom_atomic_add_ulong(copy.small_sums + index, term[0]);
    return;
  }
  const int zeros = clz(copy.small);
  if (digits == 2 && is_small && term[0] << (64 - zeros) == 0) {
    loom_add_to_both(copy.small_sums + 2 * index, term[0] >> zeros, term[1]);
    return;
  }
#endif
  if (copy.cells == 0) {
    loom_add_to_cell(cell, digits, term);
    return;
  }
#if LOOM_CONTIGUOUS
  if (copy.cells <= LOOM_MOST_CACHED_DIGITS / digits) {
    loom_add_alone(cell, digits, term, copy.words + index * digits);
    return;
  }
  LOOM_PREFETCH(copy.words + index * digits);
  const uint place = copy.waiting->next++ % LOOM_WAITING;
  const long earlier = copy.waiting->indices[place];
  loom_add_alone(cell + (earlier - index) * (digits + 1), digits, copy.waiting->terms[place],
                 copy.words + earlier * digits);
  copy.waiting->indices[place] = index;
  LOOM_EACH(k, digits) copy.waiting->terms[place][k] = term[k];
#else
  // A GPU's local memory has quick atomics for 32 bits only.
#define LOOM_ADD_LOCAL_(k, part) atomic_add((volatile local uint*)copy.words + (k)*copy.cells + (int)index, part)
  LOOM_ADD_WORDS(uint, 2 * digits, LOOM_HALF_DIGIT_, LOOM_ADD_LOCAL_)
#endif
}

// Values are tested by their bits, as fast math lets a compiler assume that all are finite.
#define LOOM_FAULT_OF(size, infinity) \
  ((size) > (infinity) ? LOOM_GOT_NAN : (size) == (infinity) ? LOOM_GOT_INFINITY : LOOM_GOT_TOO_MUCH)

// These scale the least power of two above the bound to 2^62 in the top digit.
LOOM_INLINE void loom_tally_float(global void* cell, float value, float bound, loom_copy copy, long index) {
  const int size = as_int(value) & INT_MAX;
  if (LOOM_SELDOM(size > as_int(bound))) {
    loom_note_fault(cell, 1, LOOM_FAULT_OF(size, 0xff << 23));
    return;
  }
  const float scaled = value * as_float((315 - max(as_int(bound) >> 23, 66)) << 23);
#if defined(__clang__) && defined(__x86_64__)
  const ulong term = __builtin_ia32_cvtss2si64((float4)scaled);
#else
  const ulong term = convert_long_rte(scaled);
#endif
  loom_add_term(cell, 1, &term, copy, index);
}

#if LOOM_FP64
// A CPU has an instruction for this, where its driver's function may take dozens.
#if defined(__clang__) && (defined(__SSE4_1__) || defined(__aarch64__))
#define LOOM_NEAREST __builtin_rint
#else
#define LOOM_NEAREST rint
#endif

LOOM_INLINE void loom_tally_double(global void* cell, double value, double bound, loom_copy copy, long index) {
  const long size = as_long(value) & LONG_MAX;
  if (LOOM_SELDOM(size > as_long(bound))) {
    loom_note_fault(cell, 2, LOOM_FAULT_OF(size, 0x7ffl << 52));
    return;
  }
  const double scaled = fabs(value) * as_double((2107 - max(as_long(bound) >> 52, 126l)) << 52);
  const long whole = (long)scaled;
  const ulong fraction = (ulong)LOOM_NEAREST((scaled - (double)whole) * 0x1p64);
  const ulong flip = as_long(value) >> 63;
  const ulong term[2] = {(fraction ^ flip) - flip, (whole ^ flip) + (flip & (fraction == 0))};
  loom_add_term(cell, 2, term, copy, index);
}
#endif

#if LOOM_COPIES && LOOM_CONTIGUOUS

// Copies lie whole cache lines apart.
#define LOOM_COPY_PITCH(cells, digits) (((long)(cells) * (digits) + 15) & -16l)
#define LOOM_COPY_PARAMETERS(n) global ulong *restrict copy##n##_words, int copy##n##_cells
#define LOOM_HAS_POINTS_ (loom_last_first() * space.run < loom_size(space))
#define LOOM_DECLARE_WAITING_(n, digits) loom_waiting_terms waiting##n = {0};
#define LOOM_COPY(n, digits)                                                        \
  {                                                                                 \
    copy##n##_words + loom_last_first() * LOOM_COPY_PITCH(copy##n##_cells, digits), \
        LOOM_HAS_POINTS_ ? copy##n##_cells : 0, &waiting##n                         \
  }

LOOM_INLINE void loom_open_copy(loom_copy copy, int digits) {
  LOOM_INDEPENDENT for (long k = 0; k < (long)copy.cells * digits; ++k) copy.words[k] = 0;
}

LOOM_INLINE void loom_close_copy(loom_copy copy, int digits, global void* cells) {
  for (int k = 0; k < LOOM_WAITING && copy.cells > LOOM_MOST_CACHED_DIGITS / digits; ++k) {
    const long index = copy.waiting->indices[k];
    loom_add_alone((global ulong*)cells + index * (digits + 1), digits, copy.waiting->terms[k],
                   copy.words + index * digits);
  }
}

// Each work-item adds all copies of a run of cells.
kernel void loom_add_copies(LOOM_OUTPUT(tally), LOOM_INPUT(copies), long count, long cells, long digits, long run) {
  const long first = get_global_id(0) * run, end = min(first + run, cells);
  for (long copy = 0; copy < count; ++copy) {
    global const ulong* words = LOOM_ARRAY(const ulong, copies) + copy * LOOM_COPY_PITCH(cells, digits);
#define LOOM_ADD_COPY_(DIGITS)                                                 \
  for (long k = first; k < end && digits == DIGITS; ++k) {                     \
    global ulong* cell = LOOM_ARRAY(ulong, tally) + k * (DIGITS + 1);          \
    const ulong term[2] = {words[k * DIGITS], words[k * DIGITS + DIGITS - 1]}; \
    loom_add_alone(cell, DIGITS, term, cell);                                  \
  }
    LOOM_ADD_COPY_(1)
    LOOM_ADD_COPY_(2)
  }
}

#elif LOOM_COPIES

#define LOOM_COPY_PARAMETERS(n) \
  local uint *copy##n##_words, int copy##n##_cells, global ulong *copy##n##_sums, ulong copy##n##_small
#define LOOM_COPY(n, digits) \
  { copy##n##_words, copy##n##_cells, copy##n##_sums, copy##n##_small }
#define LOOM_FOR_GROUP_(k, count)                                                                             \
  for (int k = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)); \
       k < (count); k += get_local_size(0) * get_local_size(1) * get_local_size(2))

LOOM_INLINE void loom_open_copy(loom_copy copy, int digits) {
  LOOM_FOR_GROUP_(k, 2 * digits * copy.cells) copy.words[k] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

LOOM_INLINE void loom_close_copy(loom_copy copy, int digits, global void* cells) {
  barrier(CLK_LOCAL_MEM_FENCE);
  LOOM_FOR_GROUP_(k, copy.cells) {
    ulong term[2] = {0, 0};
    LOOM_EACH(d, digits)
      term[d] = upsample(copy.words[(2 * d + 1) * copy.cells + k], copy.words[2 * d * copy.cells + k]);
    if ((term[0] | term[1]) != 0) loom_add_to_cell((global ulong*)cells + k * (digits + 1), digits, term);
  }
}

kernel void loom_clear_small_sums(global ulong* sums, long words) {
  if (get_global_id(0) < words) sums[get_global_id(0)] = 0;
}

kernel void loom_add_small_sums(LOOM_OUTPUT(tally), global const ulong* sums, long cells, long digits, ulong small) {
  const long k = get_global_id(0);
  if (k >= cells) return;
  global ulong* cell = LOOM_ARRAY(ulong, tally) + (digits + 1) * k;
  const ulong low = sums[digits * k];
  if (digits == 1) {
    loom_add_alone(cell, 1, &low, cell);
  } else {
    const ulong term[2] = {low << clz(small), sums[2 * k + 1] + (low >> (64 - clz(small)))};
    loom_add_alone(cell, 2, term, cell);
  }
}

#endif
