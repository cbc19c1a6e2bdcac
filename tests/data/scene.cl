/* The shapes that real kernels' structs have: macros, tags, typedefs, unions, enums and slots. */
#ifndef STEPS
#define STEPS 4
#endif
#ifdef __OPENCL_VERSION__
#define HANDLE(host_type) uchar8
#else
#define HANDLE(host_type) host_type
#endif
#define SNUG(n) __attribute__((packed, aligned(n)))

constant sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
constant float turn = 2 * M_PI_F;

typedef double scalar;
typedef float4 colour;
typedef enum { FINISH_MATTE, FINISH_GLOSS = 5, FINISH_LAST = INT_MAX } Finish;

struct Ramp_s { colour stops[STEPS]; short used; bool wraps; };
typedef struct Ramp_s Ramp;
typedef struct { uint words[(STEPS * 8 + 19) / sizeof(uint)]; } Digest;
typedef struct __attribute__((packed)) { half scale; uint bits; uchar nibbles[5]; } Block;
typedef struct SNUG(64) { scalar a; int b; scalar c; } Wide;
typedef struct { float cells[256][256][256]; int level; } Volume;
typedef long Row[10];

#pragma pack(push, 2)
typedef struct { char tag; int value; } Loose;
#pragma pack(pop)

typedef struct Scene {
    union {
        struct { float x, y; int spare; };
        struct { uint first, count; } range;
        float3 at;
    };
    Finish finish;
    Ramp ramps[2];
    HANDLE(void *) handle;
    global struct Scene *next;
    size_t length;
    char flag __attribute__((aligned(32)));
    Block block;
    Row row;
    struct { ushort local_id; } inner[3];
} Scene;

typedef struct { Digest digest; Volume volumes[2]; Wide wide; Loose loose; } World;

kernel void shade(global Scene *scene) { scene->x = sin(turn); }
