#define MAX_TAPS 4
