// Allocations and errors, which the driver and its kernels share.
#pragma once
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <string>

using u8 = uint8_t;
using u64 = uint64_t;

#define RESULTS(X)                                                                                      \
    X(INVALID_VALUE, 1) X(OUT_OF_MEMORY, 2) X(NOT_INITIALIZED, 3) X(NO_DEVICE, 100) X(INVALID_DEVICE, 101) \
    X(INVALID_IMAGE, 200) X(INVALID_CONTEXT, 201) X(INVALID_PTX, 218) X(INVALID_HANDLE, 400)            \
    X(NOT_FOUND, 500) X(NOT_READY, 600) X(ILLEGAL_ADDRESS, 700) X(CONTEXT_IS_DESTROYED, 709)            \
    X(ILLEGAL_INSTRUCTION, 715) X(MISALIGNED_ADDRESS, 716) X(LAUNCH_FAILED, 719) X(NOT_SUPPORTED, 801)  \
    X(UNKNOWN, 999)
#define DEFINE_RESULT(name, code) name = code,
enum Result : int { SUCCESS, RESULTS(DEFINE_RESULT) };

// Thrown to end a call or a kernel. The message, if there is one, goes to stderr.
struct Failure {
    Result result;
    std::string message = "";
};

constexpr u8 JUNK = 0xa5;

inline u64 round_up(u64 value, u64 alignment) { return (value + alignment - 1) / alignment * alignment; }

struct Allocation {
    enum Kind { DEVICE, POOLED, MAPPED, PINNED, VARIABLE } kind;
    u64 address;
    u64 size;
    std::shared_ptr<u8> bytes;
    // A pooled allocation is usable from when its stream reaches it until the stream reaches its free.
    bool is_usable = true;
    bool is_free_queued = false;
    // For a mapped range: the size of each piece. As many more addresses are reserved after the last.
    u64 piece = 0;
    // For a shared variable: the block whose values it holds.
    u64 block = 0;

    u8 *at(u64 inner_address) const { return bytes.get() + (inner_address - address); }
};

struct Memory {
    static constexpr u64 LARGEST_ALLOCATION = 4ull << 30;
    u64 next_address;
    std::map<u64, Allocation> allocations = {};

    // Device addresses have gaps between them and are never reused, so that stray pointers hit nothing.
    Allocation &allocate(Allocation::Kind kind, u64 size) {
        void *bytes;
        if (size > LARGEST_ALLOCATION || posix_memalign(&bytes, 256, size ? size : 1)) throw Failure{OUT_OF_MEMORY};
        memset(bytes, JUNK, size);
        u64 address = next_address;
        next_address = round_up(address + size, 256) + 256;
        if (kind == Allocation::PINNED) address = u64(bytes);
        return allocations[address] = {kind, address, size, {static_cast<u8 *>(bytes), free}};
    }

    // The allocation that holds the whole range, or null.
    Allocation *find(u64 address, u64 size = 1) {
        auto after = allocations.upper_bound(address);
        if (after == allocations.begin()) return nullptr;
        Allocation &found = (--after)->second;
        return size <= found.size && address - found.address <= found.size - size ? &found : nullptr;
    }
};

// Never destroyed, as threads may call during exit. The first address is one that no host can map.
inline Memory &global_memory = *new Memory{0x00d0'0000'0000'0000};
