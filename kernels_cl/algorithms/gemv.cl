// A matrix times a vector, as a reduction's source (see reduce_tile.cl): a sum along one axis of the matrix, with each
// element multiplied by the vector's. With LOOM_ADDS_TO_Y, beta times the old output is added.
#include <algorithms/base.cl>

typedef LOOM_T loom_element;
typedef LOOM_PASTE(LOOM_T, 4) loom_four;

typedef struct {
  global const LOOM_T* matrix;
  global const LOOM_T* vector;
  LOOM_T alpha, beta;
} loom_context;

#define LOOM_PARAMETERS LOOM_INPUT(a), LOOM_INPUT(x), LOOM_T alpha, LOOM_T beta
#define LOOM_CONTEXT \
  { LOOM_ARRAY(const LOOM_T, a), LOOM_ARRAY(const LOOM_T, x), LOOM_AFTER_CONSTANTS(alpha), beta }

LOOM_INLINE loom_element loom_load(const loom_context* c, long at) { return c->matrix[at]; }
#define LOOM_SHARED_WEIGHTS
#define LOOM_WEIGH(c, element, along) ((element) * (c)->vector[along])

LOOM_INLINE bool loom_aligned(const loom_context* c, long at) {
  return LOOM_IS_ALIGNED(c->matrix + at, sizeof(loom_four)) && LOOM_IS_ALIGNED(c->vector, sizeof(loom_four));
}

#define LOOM_ADJACENT 4
#define LOOM_LOAD_WEIGHED_FOUR(c, at, along, four)                                                      \
  do {                                                                                                  \
    const loom_four products =                                                                          \
        *(global const loom_four*)(c->matrix + (at)) * *(global const loom_four*)(c->vector + (along)); \
    four[0] = products.s0, four[1] = products.s1, four[2] = products.s2, four[3] = products.s3;         \
  } while (0)

#if LOOM_ADDS_TO_Y
#define LOOM_RESULT_OF(c, value, old) loom_finish(c, c->alpha* LOOM_FROM_ZERO(value) + c->beta * (old))
#else
#define LOOM_RESULT_OF(c, value, old) loom_finish(c, c->alpha* LOOM_FROM_ZERO(value))
#endif

#include <algorithms/sum.cl>
