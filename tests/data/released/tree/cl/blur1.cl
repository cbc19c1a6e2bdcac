#include "limits_of_scene.h"

typedef struct { float taps[MAX_TAPS]; int radius[RINGS]; } Filter;

kernel void blur(global const Filter *filter, int columns) {}
