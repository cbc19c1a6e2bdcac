struct Body { float4 at; int id; };

__global__ void step(Body *bodies) {}
