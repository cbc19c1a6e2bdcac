struct SeedData { unsigned state[WORDS]; };

const char *const source = "struct Seed { int state[2]; }; kernel void sow(global struct Seed *seed) {}";
