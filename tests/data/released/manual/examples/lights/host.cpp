// A host that uploads its own bytes. `Light` has drifted from its twin in shade.cl, which
// `cl-layout check --host host.cpp --header shade.cl` finds.
#include <cstdint>
#include <cstdio>
#include <vector>

struct Light {
    std::int32_t kind;
    float position[4];
    float watts;
};

int main() {
    const std::vector<Light> lights = {{1, {0, 2, 0}, 60}, {0, {5, 2, 1}, 40}};
    // A real host would hand these bytes to clEnqueueWriteBuffer.
    std::fwrite(lights.data(), sizeof(Light), lights.size(), stdout);
}
