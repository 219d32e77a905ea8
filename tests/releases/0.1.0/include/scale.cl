// Found through an include folder.
REAL scaled(REAL x) { return SCALE * x; }
