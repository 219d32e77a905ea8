// An element that is only moved: LOOM_WORDS of the widest word that its addresses allow.
#include <algorithms/base.cl>

#if LOOM_WORDS <= 1
typedef LOOM_WORD loom_element;
#else
typedef struct {
  LOOM_WORD words[LOOM_WORDS];
} loom_element;
#endif
