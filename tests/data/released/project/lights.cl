#ifndef POWER
#define POWER float
#endif

typedef struct { long id; POWER power; } Light;
typedef struct { float watts; } Lamp;

kernel void shade(global Light *light, global const Lamp *lamp) { light->power = lamp->watts; }
