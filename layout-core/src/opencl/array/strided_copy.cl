// Copies between two strided views, a word of type T at a time. Places and steps count bytes, and
// the first axis is the one that moves least in the destination.

#define PARAMETERS                                                                     \
    global uchar *dst, long dst_at, long8 dst_steps,                                   \
    global const uchar *src, long src_at, long8 src_steps, long8 shape, long rank,     \
    long first, long end

// Moves both places along axis N by its share of `index`. The last axis takes all that is left.
#define AXIS(N)                                                                        \
    if (rank > N) {                                                                    \
        ulong rest = rank > N + 1 ? index / (ulong)shape.s##N : 0;                     \
        long position = index - rest * shape.s##N;                                     \
        dst_at += position * dst_steps.s##N;                                           \
        src_at += position * src_steps.s##N;                                           \
        index = rest;                                                                  \
    }
#define LATER_AXES AXIS(2) AXIS(3) AXIS(4) AXIS(5) AXIS(6) AXIS(7)

#define TILE 32
#define GROUP 256

// `tiles` is for a source that moves least along the second axis. A group of GROUP work-items
// turns one tile in local memory, so that reads and writes both run along memory. Intel's CPU
// compiler turns it wrongly if the local id is divided as a `size_t`.
#define KERNELS(T)                                                                     \
    kernel void words_##T(PARAMETERS) {                                                \
        ulong index = first + get_global_id(0);                                        \
        if (index >= end) return;                                                      \
        AXIS(0) AXIS(1) LATER_AXES                                                     \
        *(global T *)(dst + dst_at) = *(global const T *)(src + src_at);               \
    }                                                                                  \
                                                                                       \
    kernel void tiles_##T(PARAMETERS) {                                                \
        local T tile[TILE][TILE + 1];                                                  \
        uint across = (shape.s0 + TILE - 1) / TILE, down = (shape.s1 + TILE - 1) / TILE; \
        uint group = first / GROUP + get_group_id(0), row = group / across;            \
        ulong index = row / down;                                                      \
        long x0 = (long)(group - row * across) * TILE, y0 = (row - index * down) * TILE; \
        LATER_AXES                                                                     \
        dst_at += x0 * dst_steps.s0 + y0 * dst_steps.s1;                               \
        src_at += x0 * src_steps.s0 + y0 * src_steps.s1;                               \
        int width = min(shape.s0 - x0, (long)TILE), height = min(shape.s1 - y0, (long)TILE); \
        uint id = get_local_id(0);                                                     \
        int along = id % TILE, offset = id / TILE;                                     \
        for (int turn = 0; turn < TILE; turn += GROUP / TILE) {                        \
            int x = offset + turn;                                                     \
            if (x < width && along < height)                                           \
                tile[x][along] = *(global const T *)(src + src_at + x * src_steps.s0 + along * src_steps.s1); \
        }                                                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                  \
        for (int turn = 0; turn < TILE; turn += GROUP / TILE) {                        \
            int y = offset + turn;                                                     \
            if (along < width && y < height)                                           \
                *(global T *)(dst + dst_at + along * dst_steps.s0 + y * dst_steps.s1) = tile[along][y]; \
        }                                                                              \
    }

KERNELS(uchar)
KERNELS(ushort)
KERNELS(uint)
KERNELS(uint2)
KERNELS(uint4)

// Negates one float in each record by its sign bit, which needs no support for doubles.
kernel void flip_signs(global uchar *bytes, long sign_at, long step, long first, long end) {
    long index = first + get_global_id(0);
    if (index < end) bytes[sign_at + index * step] ^= 0x80;
}
