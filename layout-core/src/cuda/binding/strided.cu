// Moves records between pinned memory, where they follow each other, and a view on the GPU.
// Each thread moves one unit of 1, 2, 4 or 8 bytes. strided.rs explains the members of `Job`.
typedef unsigned long long u64;

struct Axis { u64 len; long long stride; };

struct Job {
    u64 view, compact, record_size, unit, part_start, part_units, first, units, writes_view, has_gaps, rank;
    Axis axes[64];
    unsigned char is_member[256];
};

// `members` has a bit for each byte that may be written.
template <class Unit> __device__ void move(u64 to, u64 from, unsigned members)
{
    Unit value = *(const Unit *)from;
    if (members == (1u << sizeof(Unit)) - 1) {
        *(Unit *)to = value;
        return;
    }
    for (unsigned byte = 0; byte < sizeof(Unit); byte++)
        if (members >> byte & 1) ((unsigned char *)to)[byte] = value >> 8 * byte;
}

extern "C" __global__ void cl_layout_strided(const Job job)
{
    u64 at = blockIdx.x * (u64)blockDim.x + threadIdx.x;
    if (at >= job.units) return;

    u64 record = at / job.part_units, in_part = at % job.part_units * job.unit;
    u64 compact = job.compact + record * job.record_size + job.part_start + in_part;
    u64 place = job.view + job.part_start + in_part, index = job.first + record;
    for (u64 axis = 0; axis < job.rank; axis++) {
        place += index % job.axes[axis].len * job.axes[axis].stride;
        index /= job.axes[axis].len;
    }

    unsigned members = (1u << job.unit) - 1;
    if (job.has_gaps) members &= job.is_member[in_part / 8] >> in_part % 8;
    u64 to = job.writes_view ? place : compact, from = job.writes_view ? compact : place;
    if (job.unit == 8) move<u64>(to, from, members);
    else if (job.unit == 4) move<unsigned>(to, from, members);
    else if (job.unit == 2) move<unsigned short>(to, from, members);
    else move<unsigned char>(to, from, members);
}
