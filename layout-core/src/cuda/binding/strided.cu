// Moves bytes between records that follow each other and the same records in a view.
// `axes` has a length and a stride for each axis, the fastest first.
// `is_member` has a flag for each byte of a record, and only those bytes are written to the view.
extern "C" __global__ void cl_layout_strided(
    unsigned char *view, unsigned char *compact, const long long *axes, const unsigned char *is_member,
    unsigned long long rank, unsigned long long record_size, unsigned long long first,
    unsigned long long len, bool writes_view)
{
    unsigned long long at = blockIdx.x * (unsigned long long)blockDim.x + threadIdx.x;
    if (at >= len) return;
    unsigned long long byte = at % record_size, index = first + at / record_size;
    long long place = byte;
    for (unsigned long long axis = 0; axis < rank; axis++) {
        unsigned long long side = axes[2 * axis];
        place += (long long)(index % side) * axes[2 * axis + 1];
        index /= side;
    }
    if (!writes_view) compact[at] = view[place];
    else if (is_member[byte]) view[place] = compact[at];
}
