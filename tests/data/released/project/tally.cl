#include "real.h"

typedef struct { COUNT count; real weights[LAYERS]; } Tally;

kernel void add(global Tally *tally) { tally->count += 1; }
