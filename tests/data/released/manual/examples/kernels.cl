// A kernel file with its own copy of the struct in particle.json, for `check --header` and `import`.
typedef struct {
    uchar alive;
    float3 pos;
    float mass;
    float3 vel;
    ushort ids[2][3];
    uint age;
} Particle;

kernel void step_all(global Particle *particles, float dt) {
    global Particle *p = &particles[get_global_id(0)];
    if (p->alive) p->pos += p->vel * dt;
    p->age += 1;
}
