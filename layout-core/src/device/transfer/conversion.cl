// Converts records by a table made from a copy plan. One work-item writes one unit of the
// destination, and its entry in the table is the unit of the source record that it takes, or -1
// for zero. The table is `global`, because GPUs serialise unlike reads of `constant` memory.
#define CONVERT(T)                                                                              \
    kernel void convert_##T##s(global const uchar *src, long src_at, long src_units,            \
                               global uchar *dst, long dst_at, long dst_units,                  \
                               global const int *table, long count) {                           \
        uint unit = get_global_id(0);                                                           \
        if (unit >= count) return;                                                              \
        uint record = unit / (uint)dst_units;                                                   \
        int from = table[unit - record * (uint)dst_units];                                      \
        global const T *source = (global const T *)(src + src_at) + record * src_units;         \
        ((global T *)(dst + dst_at))[unit] = from < 0 ? 0 : source[from];                       \
    }

CONVERT(uchar)
CONVERT(uint)
