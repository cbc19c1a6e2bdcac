#include "shared.h"

struct Sample { long time; int id; int flags; };
struct Eye { float2 at; };
struct Scratch { float sums[4]; uchar is_done; };

kernel void shade(global struct Image *image, global struct Sample *samples, global struct Eye *eye,
                  global struct Scratch *scratch, int count) {
    image->columns = TILE * count;
}
