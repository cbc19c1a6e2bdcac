#include "shared.h"

kernel void blur(global struct Image *image) { image->rows = TILE; }
