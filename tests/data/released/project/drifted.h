typedef struct { uchar flag; uchar extra; int value; } Sample;
