// Converts records by a table made from a copy plan. One work-item writes one 4-byte word of the
// destination. The table covers a period: the fewest records whose destination is whole words. It
// is `global`, because GPUs serialise unlike reads of `constant` memory.
//
// The host splits a conversion so that each side of a launch has under 2^31 bytes, and `first` is 0.

#define PARAMETERS                                                                      \
    global const uchar *src, long src_at, long src_period, global uchar *dst,           \
    long dst_at, long dst_len, global const int *table, long period_words,              \
    global const long4 *checks, long check_count, long records, long src_size,          \
    global uchar *flag, long flag_at, long mark, long first, long end

// A check is (offset, width, is big-endian, first range), and its ranges end where the next check's
// begin. A range is (lowest value, highest less lowest), and they follow the checks.
bool is_valid(global const uchar *record, global const long4 *check, global const long4 *checks) {
    uint width = check->y;
    ulong value = 0;
    for (uint byte = 0; byte < width; byte++)
        value = value << 8 | record[check->x + (check->z ? byte : width - 1 - byte)];
    for (long range = check[0].w; range < check[1].w; range++)
        if (((value - checks[range].x) & (~0ul >> (64 - 8 * width))) <= (ulong)checks[range].y) return true;
    return false;
}

// Shares the checks among the work-items. Any that fails writes the mark to the flag.
#define CHECK                                                                           \
    for (uint item = word; item < (uint)(records * check_count); item += (uint)end) {   \
        uint record = item / (uint)check_count;                                         \
        if (!is_valid(src + src_at + record * (uint)src_size,                           \
                      checks + (item - record * (uint)check_count), checks))            \
            *(global long *)(flag + flag_at) = mark;                                   \
    }

#define LOCATE                                                                          \
    uint word = get_global_id(0);                                                       \
    if (word >= (uint)end) return;                                                      \
    uint period = word / (uint)period_words;                                            \
    uint entry = word - period * (uint)period_words;                                    \
    global const uchar *source = src + src_at + period * (uint)src_period;              \
    global uchar *target = dst + dst_at + 4 * word;

// An entry is the offset of the source's word, or -1 for zero.
kernel void convert_words(PARAMETERS) {
    LOCATE
    int from = table[entry];
    *(global uint *)target = from < 0 ? 0 : *(global const uint *)(source + from);
    CHECK
}

// An entry is the offsets of four bytes. The destination may start and end anywhere.
kernel void convert_bytes(PARAMETERS) {
    LOCATE
    int4 from = ((global const int4 *)table)[entry];
    uint left = (uint)dst_len - 4 * word;
    uchar4 bytes = (uchar4)(from.x < 0 ? 0 : source[from.x],
                            from.y < 0 || left < 2 ? 0 : source[from.y],
                            from.z < 0 || left < 3 ? 0 : source[from.z],
                            from.w < 0 || left < 4 ? 0 : source[from.w]);
    if (left >= 4 && dst_at % 4 == 0) {
        *(global uchar4 *)target = bytes;
    } else {
        target[0] = bytes.x;
        if (left > 1) target[1] = bytes.y;
        if (left > 2) target[2] = bytes.z;
        if (left > 3) target[3] = bytes.w;
    }
    CHECK
}
