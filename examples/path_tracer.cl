// The types and constants come from path_tracer.rs, which has the same functions for the host.

float random(uint *state) {
    *state = *state * 747796405u + 2891336453u;
    uint word = ((*state >> ((*state >> 28) + 4)) ^ *state) * 277803737u;
    return (((word >> 22) ^ word) >> 8) / 16777216.0f;
}

float3 random_direction(uint *state) {
    float z = 2 * random(state) - 1;
    float angle = 2 * M_PI_F * random(state), radius = sqrt(1 - z * z);
    return (float3)(radius * cos(angle), radius * sin(angle), z);
}

// The distance along the ray, which is not positive if it misses.
float intersect(global const Shape *shape, float3 origin, float3 direction) {
    if (shape->tag == Shape_Floor) return (shape->Floor._0 - origin.y) / direction.y;
    float3 offset = origin - shape->Ball.centre;
    float along = dot(offset, direction);
    float square = along * along - dot(offset, offset) + shape->Ball.radius * shape->Ball.radius;
    return square < 0 ? -1 : -along - sqrt(square);
}

float3 trace(global const Object *objects, int count, float3 direction, uint *state) {
    float3 origin = 0, weight = 1;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        global const Object *hit = 0;
        float nearest = INFINITY;
        for (int index = 0; index < count; index++) {
            float distance = intersect(&objects[index].shape, origin, direction);
            if (distance > EPSILON && distance < nearest) nearest = distance, hit = &objects[index];
        }
        if (!hit) return weight * SKY;
        origin += direction * nearest;
        float3 normal = hit->shape.tag == Shape_Ball ? normalize(origin - hit->shape.Ball.centre) : (float3)(0, 1, 0);
        global const Material *material = &hit->material;
        switch (material->tag) {
        case Material_Lamp:
            return weight * material->Lamp._0;
        case Material_Mirror:
            direction -= 2 * dot(direction, normal) * normal;
            break;
        case Material_Matte: {
            bool is_odd = (int)(floor(origin.x) + floor(origin.z)) & 1;
            weight *= material->Matte.checker.is_some && is_odd ? material->Matte.checker.value : material->Matte.colour;
            direction = normalize(normal + random_direction(state));
        }
        }
    }
    return 0;
}

kernel void render(global float3 *pixels, global const Object *objects, int count) {
    int x = get_global_id(0) % WIDTH, y = get_global_id(0) / WIDTH;
    uint state = get_global_id(0) * 9781u + 1;
    float3 sum = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        float across = x + random(&state) - WIDTH / 2;
        float up = HEIGHT / 2 - y - random(&state);
        sum += trace(objects, count, normalize((float3)(across, up, HEIGHT)), &state);
    }
    pixels[get_global_id(0)] = sum / SAMPLES;
}
