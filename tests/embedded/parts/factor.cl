// Characters that a string literal would trip on: " \ ??/ )" é;
#define FACTOR 7
