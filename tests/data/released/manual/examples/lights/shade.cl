// The kernel's side of host.cpp. A float3 starts at a multiple of 16 bytes; the host's array does not.
typedef struct {
    int kind;
    float3 position;
    float watts;
} Light;

kernel void shade(global const Light *lights, global float *brightness, float3 at) {
    const Light light = lights[get_global_id(0)];
    const float3 ray = light.position - at;
    brightness[get_global_id(0)] = light.watts / dot(ray, ray);
}
