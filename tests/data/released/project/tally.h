#include "real.h"

struct Tally { unsigned count; real weights[LAYERS]; };
