// A reduction's source (see reduce_tile.cl): the elements of an array of LOOM_T, as LOOM_ELEMENT.
// With LOOM_PRODUCTS, the products of two arrays' elements. With LOOM_DECODE, the array holds the bits of half or
// bfloat16, which that function makes floats of.
#include <algorithms/base.cl>

#ifndef LOOM_ELEMENT
#define LOOM_ELEMENT LOOM_T
#endif
typedef LOOM_ELEMENT loom_element;
#ifdef LOOM_DECODE
#include <algorithms/short_floats.cl>
#define LOOM_IN_ARRAY ushort
#else
#define LOOM_IN_ARRAY LOOM_T
#define LOOM_DECODE(x) (x)
#endif
typedef LOOM_PASTE(LOOM_IN_ARRAY, 2) loom_two;
typedef LOOM_PASTE(LOOM_IN_ARRAY, 4) loom_four;

typedef struct {
  global const LOOM_IN_ARRAY* x;
  global const LOOM_IN_ARRAY* y;
} loom_context;

#ifdef LOOM_PRODUCTS
#define LOOM_PARAMETERS LOOM_INPUT(x), LOOM_INPUT(y)
#define LOOM_CONTEXT \
  { LOOM_AFTER_CONSTANTS(LOOM_ARRAY(const LOOM_IN_ARRAY, x)), LOOM_ARRAY(const LOOM_IN_ARRAY, y) }
#define LOOM_COMBINE(x, y) ((loom_element)LOOM_DECODE(x) * (loom_element)LOOM_DECODE(y))
#else
#define LOOM_PARAMETERS LOOM_INPUT(x)
#define LOOM_CONTEXT \
  { LOOM_AFTER_CONSTANTS(LOOM_ARRAY(const LOOM_IN_ARRAY, x)), LOOM_ARRAY(const LOOM_IN_ARRAY, x) }
#define LOOM_COMBINE(x, y) ((loom_element)LOOM_DECODE(x))
#endif

LOOM_INLINE loom_element loom_load(const loom_context* c, long at) { return LOOM_COMBINE(c->x[at], c->y[at]); }

#ifdef LOOM_FETCH_LINE
#define LOOM_FETCH(c, at) (LOOM_FETCH_LINE((c)->x + (at)), LOOM_FETCH_LINE((c)->y + (at)))
#endif

LOOM_INLINE bool loom_aligned(const loom_context* c, long at) {
  return LOOM_IS_ALIGNED(c->x + at, sizeof(loom_four)) && LOOM_IS_ALIGNED(c->y + at, sizeof(loom_four));
}

#define LOOM_ADJACENT (sizeof(LOOM_IN_ARRAY) == 8 ? 2 : 4)
LOOM_INLINE loom_four loom_four_at(global const LOOM_IN_ARRAY* first, int apart) {
  if (LOOM_ADJACENT == 4) return *(global const loom_four*)first;
  return (loom_four)(*(global const loom_two*)first, *(global const loom_two*)(first + apart));
}

LOOM_INLINE void loom_load4(const loom_context* c, long at, int apart, loom_element* four) {
  const loom_four x = loom_four_at(c->x + at, apart);
#ifdef LOOM_PRODUCTS
  const loom_four y = loom_four_at(c->y + at, apart);
#endif
  four[0] = LOOM_COMBINE(x.s0, y.s0);
  four[1] = LOOM_COMBINE(x.s1, y.s1);
  four[2] = LOOM_COMBINE(x.s2, y.s2);
  four[3] = LOOM_COMBINE(x.s3, y.s3);
}
