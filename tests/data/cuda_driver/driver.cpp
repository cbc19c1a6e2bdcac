// Stands in for NVIDIA's libcuda.so.1. It is as lazy as CUDA permits, so that a missing wait shows,
// and it interprets the PTX of kernels. Misuse that the real driver might not notice aborts.
// The `stand_in_` functions inject failures and count objects. STAND_IN_NO_DEVICE=1 hides the device.
#include "state.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {
// A caller that asks this often whether an event is complete is waiting for it.
constexpr int QUERIES_THAT_MAKE_A_WAIT = 100;

void check_range(u64 address, u64 size) {
    Allocation *allocation = global_memory.find(address, size);
    if (!allocation || allocation->is_free_queued) throw Failure{INVALID_VALUE, "a copy or memset is not within a live allocation"};
}

// For queued work, by whose time the allocation may be gone, or not yet there.
u8 *bytes_at(u64 address, u64 size) {
    Allocation *allocation = global_memory.find(address, size);
    if (allocation && allocation->is_usable) return allocation->at(address);
    throw Failure{ILLEGAL_ADDRESS, "a copy or memset ran before its memory was allocated, or after it was freed"};
}

// Queued work holds this reference, which is how cuMemFreeHost knows of it. Null for pageable memory.
std::shared_ptr<u8> hold_pinned(const void *host, u64 size) {
    Allocation *allocation = global_memory.find(u64(host));
    if (!allocation) return nullptr;
    require(allocation->kind == Allocation::PINNED);
    check_range(u64(host), size);
    return allocation->bytes;
}

Allocation &allocation_to_free(u64 address, bool is_pinned) {
    auto found = global_memory.allocations.find(address);
    if (found == global_memory.allocations.end() || found->second.is_free_queued) misuse("memory was freed twice, or was never allocated");
    Allocation &allocation = found->second;
    require(allocation.kind != Allocation::VARIABLE && (allocation.kind == Allocation::PINNED) == is_pinned);
    return allocation;
}

Result upload(u64 to, const void *from, size_t size, Handle stream, bool is_blocking) {
    return call(CONTEXT, [&] {
        if (!size) return;
        require(from);
        check_range(to, size);
        if (auto pinned = hold_pinned(from, size)) {
            Position end = enqueue(stream, [to, from, size, pinned] { memmove(bytes_at(to, size), from, size); });
            if (is_blocking) streams.wait(end);
            return;
        }
        // Even a blocking copy returns once the source is staged, and before it has reached the device.
        if (is_blocking) streams.wait(enqueue(stream));
        std::string staged(static_cast<const char *>(from), size);
        enqueue(stream, [to, size, staged = std::move(staged)] { memcpy(bytes_at(to, size), staged.data(), size); });
    });
}

Result download(void *to, u64 from, size_t size, Handle stream, bool is_blocking) {
    return call(CONTEXT, [&] {
        if (!size) return;
        require(to);
        check_range(from, size);
        auto pinned = hold_pinned(to, size);
        Position end = enqueue(stream, [to, from, size, pinned] { memmove(to, bytes_at(from, size), size); });
        if (is_blocking || !pinned) streams.wait(end);
    });
}

Result copy_on_device(u64 to, u64 from, size_t size, Handle stream) {
    return call(CONTEXT, [&] {
        if (!size) return;
        check_range(to, size);
        check_range(from, size);
        enqueue(stream, [=] { memmove(bytes_at(to, size), bytes_at(from, size), size); });
    });
}

Result call_on_device(int device, const std::function<void()> &body) {
    return call(INIT, [&] {
        require(device == 0, INVALID_DEVICE);
        body();
    });
}

Result name_of(Result result, const char **name) {
#define NAME_RESULT(known, code) case known: *name = "CUDA_ERROR_" #known; return SUCCESS;
    switch (result) {
        RESULTS(NAME_RESULT)
    case SUCCESS: *name = "CUDA_SUCCESS"; return SUCCESS;
    }
    *name = nullptr;
    return INVALID_VALUE;
}
} // namespace

// Makes the n-th call from now fail without doing anything. Zero turns that off.
EXPORT void stand_in_fail_call(long n) {
    std::lock_guard lock(driver.mutex);
    driver.calls_until_failure = n;
    driver.has_failed = false;
}

EXPORT int stand_in_has_failed() {
    std::lock_guard lock(driver.mutex);
    return driver.has_failed;
}

// Allocations, events and modules that the caller has yet to release. A queued free counts as released.
EXPORT long stand_in_live_objects() {
    std::lock_guard lock(driver.mutex);
    long count = driver.events.size() + driver.modules.size();
    for (auto &[address, allocation] : global_memory.allocations)
        count += allocation.kind != Allocation::VARIABLE && !allocation.is_free_queued;
    return count;
}

// In place of cuMemAddressReserve, and of cuMemCreate and cuMemMap for each piece.
EXPORT u64 stand_in_map(u64 pieces, u64 piece) {
    std::lock_guard lock(driver.mutex);
    Allocation &allocation = global_memory.allocate(Allocation::MAPPED, pieces * piece);
    allocation.piece = piece;
    global_memory.next_address += piece;
    return allocation.address;
}

EXPORT Result cuGetErrorName(Result result, const char **name) { return name_of(result, name); }
EXPORT Result cuGetErrorString(Result result, const char **text) { return name_of(result, text); }
EXPORT Result cuDriverGetVersion(int *version) { return call(NOTHING, [&] { output(version) = 13000; }); }

// NVRTC asks for the driver's cache of programs with this, and crashes if the function is missing.
EXPORT Result cuGetExportTable(const void **table, const void *) {
    *table = nullptr;
    return NOT_SUPPORTED;
}

EXPORT Result cuInit(unsigned flags) {
    return call(NOTHING, [&] {
        const char *no_device = getenv("STAND_IN_NO_DEVICE");
        require(flags == 0);
        require(!no_device || strcmp(no_device, "1"), NO_DEVICE);
        driver.is_initialised = true;
    });
}

// The device and its context.

EXPORT Result cuDeviceGetCount(int *count) { return call(INIT, [&] { output(count) = 1; }); }
EXPORT Result cuDeviceGet(int *device, int ordinal) { return call_on_device(ordinal, [&] { output(device) = 0; }); }

EXPORT Result cuDeviceGetName(char *name, int size, int device) {
    return call_on_device(device, [&] {
        require(name && size > 0);
        snprintf(name, size, "Stand-in");
    });
}

EXPORT Result cuDeviceGetAttribute(int *value, int attribute, int device) {
    static const int VALUES[][2] = {
        {1, 1024},                                // threads in a block
        {2, 1024}, {3, 1024}, {4, 64},            // size of a block
        {5, INT32_MAX}, {6, 65535}, {7, 65535},   // size of a grid
        {8, 48 << 10},                            // shared memory of a block
        {10, 32},                                 // warp size
        {16, 2},                                  // multiprocessors
        {18, 0},                                  // is integrated
        {39, 2048},                               // threads on a multiprocessor
        {41, 1},                                  // has unified addressing
        {75, 99}, {76, 0},                        // compute capability, for which no compiler has a cubin
        {115, 1},                                 // has memory pools
    };
    return call_on_device(device, [&] {
        for (auto [known, answer] : VALUES) {
            if (known != attribute) continue;
            output(value) = answer;
            return;
        }
        throw Failure{INVALID_VALUE, "unknown device attribute " + std::to_string(attribute)};
    });
}

EXPORT Result cuDevicePrimaryCtxRetain(Handle *context, int device) {
    return call_on_device(device, [&] {
        output(context) = PRIMARY_CONTEXT;
        driver.context_references++;
        driver.is_context_reset = false;
    });
}

// The last release clears a fault, as on a GPU, but keeps objects, so that leaks can be counted.
EXPORT Result cuDevicePrimaryCtxRelease_v2(int device) {
    return call_on_device(device, [] {
        require(driver.context_references, INVALID_CONTEXT);
        if (--driver.context_references) return;
        streams.run_all();
        streams.fault = SUCCESS;
    });
}

// The context keeps its handle and its references, and loses all that was made in it.
EXPORT Result cuDevicePrimaryCtxReset_v2(int device) {
    return call_on_device(device, [] {
        streams.run_all();
        streams.fault = SUCCESS;
        driver.events.clear();
        driver.kernels.clear();
        driver.modules.clear();
        // The bytes stay, so that a stale pinned address is not given out again, and is noticed.
        for (auto &[address, allocation] : global_memory.allocations) allocation.is_free_queued = true;
        driver.context_id++;
        driver.is_context_reset = true;
    });
}

EXPORT Result cuCtxGetId(Handle context, u64 *id) {
    return call(INIT, [&] {
        require(context == PRIMARY_CONTEXT, INVALID_CONTEXT);
        require(driver.context_references && !driver.is_context_reset, CONTEXT_IS_DESTROYED);
        output(id) = driver.context_id;
    });
}

EXPORT Result cuCtxGetCurrent(Handle *context) { return call(INIT, [&] { output(context) = current_context; }); }
EXPORT Result cuCtxSynchronize() { return call(CONTEXT, [] { streams.wait_for_all(); }); }

EXPORT Result cuCtxSetCurrent(Handle context) {
    return call(INIT, [&] {
        require(!context || context == PRIMARY_CONTEXT, INVALID_CONTEXT);
        current_context = context;
    });
}

// Streams and events.

EXPORT Result cuStreamCreate(Handle *handle, unsigned flags) {
    constexpr unsigned NON_BLOCKING = 1;
    return call(CONTEXT, [&] {
        output(handle) = ++driver.last_handle;
        auto &stream = streams.by_handle[*handle] = std::make_shared<Stream>();
        stream->syncs_with_default = !(flags & NON_BLOCKING);
    });
}

EXPORT Result cuStreamDestroy_v2(Handle stream) {
    return call(CONTEXT, [&] {
        require(stream > LAST_DEFAULT_STREAM, INVALID_HANDLE);
        stream_of(stream)->is_destroyed = true;
    });
}

EXPORT Result cuStreamSynchronize(Handle stream) { return call(CONTEXT, [&] { streams.wait(enqueue(stream)); }); }

EXPORT Result cuStreamWaitEvent(Handle stream, Handle event, unsigned) {
    return call(CONTEXT, [&] { streams.enqueue(stream_of(stream), {nullptr, {event_of(event).position}}); });
}

EXPORT Result cuEventCreate(Handle *event, unsigned) {
    return call(CONTEXT, [&] { driver.events[output(event) = ++driver.last_handle] = {}; });
}

EXPORT Result cuEventDestroy_v2(Handle event) {
    return call(CONTEXT, [&] {
        event_of(event);
        driver.events.erase(event);
    });
}

EXPORT Result cuEventRecord(Handle event, Handle stream) { return call(CONTEXT, [&] { event_of(event) = {enqueue(stream)}; }); }
EXPORT Result cuEventSynchronize(Handle event) { return call(CONTEXT, [&] { streams.wait(event_of(event).position); }); }

EXPORT Result cuEventQuery(Handle handle) {
    return call(CONTEXT, [&] {
        Event &event = event_of(handle);
        require(is_reached(event.position) || ++event.queries >= QUERIES_THAT_MAKE_A_WAIT, NOT_READY);
        streams.wait(event.position);
    });
}

// Memory.

EXPORT Result cuMemAlloc_v2(u64 *address, size_t size) {
    return call(CONTEXT, [&] {
        require(address && size);
        *address = global_memory.allocate(Allocation::DEVICE, size).address;
    });
}

EXPORT Result cuMemAllocAsync(u64 *address, size_t size, Handle stream) {
    return call(CONTEXT, [&] {
        output(address) = 0;
        if (!size) return;
        Allocation &allocation = global_memory.allocate(Allocation::POOLED, size);
        allocation.is_usable = false;
        *address = allocation.address;
        enqueue(stream, [start = *address] {
            if (Allocation *reached = global_memory.find(start)) reached->is_usable = true;
        });
    });
}

EXPORT Result cuMemFree_v2(u64 address) {
    return call(CONTEXT, [&] {
        if (!address) return;
        // CUDA waits for the device, except when the memory is from a pool.
        if (allocation_to_free(address, false).kind == Allocation::DEVICE) streams.wait_for_all();
        global_memory.allocations.erase(address);
    });
}

EXPORT Result cuMemFreeAsync(u64 address, Handle stream) {
    return call(CONTEXT, [&] {
        if (!address) return;
        allocation_to_free(address, false).is_free_queued = true;
        enqueue(stream, [address] { global_memory.allocations.erase(address); });
    });
}

EXPORT Result cuMemHostAlloc(u64 *pointer, size_t size, unsigned) {
    return call(CONTEXT, [&] {
        require(pointer);
        *pointer = size ? global_memory.allocate(Allocation::PINNED, size).address : 0;
    });
}

EXPORT Result cuMemFreeHost(u64 pointer) {
    return call(CONTEXT, [&] {
        if (!pointer) return;
        if (allocation_to_free(pointer, true).bytes.use_count() > 1) misuse("pinned memory was freed that queued work still uses");
        global_memory.allocations.erase(pointer);
    });
}

EXPORT Result cuMemsetD8Async(u64 to, u8 value, size_t size, Handle stream) {
    return call(CONTEXT, [&] {
        if (!size) return;
        check_range(to, size);
        enqueue(stream, [=] { memset(bytes_at(to, size), value, size); });
    });
}

EXPORT Result cuMemcpyHtoD_v2(u64 to, const void *from, size_t size) { return upload(to, from, size, DEFAULT_STREAM, true); }
EXPORT Result cuMemcpyDtoH_v2(void *to, u64 from, size_t size) { return download(to, from, size, DEFAULT_STREAM, true); }
// In spite of its name, the host does not wait for this one.
EXPORT Result cuMemcpyDtoD_v2(u64 to, u64 from, size_t size) { return copy_on_device(to, from, size, DEFAULT_STREAM); }
EXPORT Result cuMemcpyHtoDAsync_v2(u64 to, const void *from, size_t size, Handle stream) { return upload(to, from, size, stream, false); }
EXPORT Result cuMemcpyDtoHAsync_v2(void *to, u64 from, size_t size, Handle stream) { return download(to, from, size, stream, false); }
EXPORT Result cuMemcpyDtoDAsync_v2(u64 to, u64 from, size_t size, Handle stream) { return copy_on_device(to, from, size, stream); }

// An address that is unknown is no error, and has no memory type.
EXPORT Result cuPointerGetAttributes(unsigned count, const int *attributes, void **values, u64 address) {
    enum { OWNING_CONTEXT = 1, MEMORY_TYPE = 2, DEVICE_ORDINAL = 9, RANGE_START = 11, RANGE_SIZE = 12 };
    enum { HOST_MEMORY = 1, DEVICE_MEMORY = 2, NO_ORDINAL = -2 };
    return call(INIT, [&] {
        Allocation *found = global_memory.find(address);
        if (found && found->is_free_queued) found = nullptr;
        // Pools and mapped ranges belong to the device, so their memory has no context.
        bool has_context = found && found->kind != Allocation::POOLED && found->kind != Allocation::MAPPED;
        for (unsigned at = 0; at < count; at++) {
            void *value = values[at];
            switch (attributes[at]) {
            case OWNING_CONTEXT: *static_cast<Handle *>(value) = has_context ? PRIMARY_CONTEXT : 0; break;
            case MEMORY_TYPE: *static_cast<int *>(value) = !found ? 0 : found->kind == Allocation::PINNED ? HOST_MEMORY : DEVICE_MEMORY; break;
            case DEVICE_ORDINAL: *static_cast<int *>(value) = found ? 0 : NO_ORDINAL; break;
            case RANGE_START: *static_cast<u64 *>(value) = found ? found->address : 0; break;
            case RANGE_SIZE: *static_cast<u64 *>(value) = found ? found->size + found->piece : 0; break;
            default: throw Failure{INVALID_VALUE, "unknown pointer attribute " + std::to_string(attributes[at])};
            }
        }
    });
}

EXPORT Result cuMemGetAddressRange_v2(u64 *start, size_t *size, u64 address) {
    return call(CONTEXT, [&] {
        Allocation *found = global_memory.find(address);
        require(found && !found->is_free_queued, NOT_FOUND);
        output(size) = found->piece ? found->piece : found->size;
        output(start) = address - (address - found->address) % *size;
    });
}

// Modules and launches.

EXPORT Result cuModuleLoadData(Handle *module, const char *image) {
    return call(CONTEXT, [&] {
        require(module && image);
        auto parsed = parse(image);
        *module = ++driver.last_handle;
        driver.modules[*module] = parsed;
    });
}

// Queued launches keep the module alive.
EXPORT Result cuModuleUnload(Handle module) {
    return call(CONTEXT, [&] {
        module_of(module);
        driver.modules.erase(module);
    });
}

EXPORT Result cuModuleGetFunction(Handle *kernel, Handle module, const char *name) {
    return call(CONTEXT, [&] {
        require(kernel && name);
        auto &functions = module_of(module)->functions;
        auto found = functions.find(name);
        require(found != functions.end() && found->second.is_kernel, NOT_FOUND);
        *kernel = ++driver.last_handle;
        driver.kernels[*kernel] = {module, &found->second};
    });
}

constexpr int MAX_DYNAMIC_SHARED_SIZE = 8;

EXPORT Result cuFuncGetAttribute(int *value, int attribute, Handle kernel) {
    return call(CONTEXT, [&] {
        require(attribute == MAX_DYNAMIC_SHARED_SIZE);
        output(value) = look_up(driver.kernels, kernel, "a kernel").max_shared_size;
    });
}

EXPORT Result cuFuncSetAttribute(Handle kernel, int attribute, int value) {
    return call(CONTEXT, [&] {
        require(attribute == MAX_DYNAMIC_SHARED_SIZE && value >= 0 && value <= 227 << 10);
        look_up(driver.kernels, kernel, "a kernel").max_shared_size = value;
    });
}

EXPORT Result cuModuleGetGlobal_v2(u64 *address, size_t *size, Handle module, const char *name) {
    return call(CONTEXT, [&] {
        require(name);
        auto &addresses = module_of(module)->global_addresses;
        auto found = addresses.find(name);
        require(found != addresses.end(), NOT_FOUND);
        if (address) *address = found->second;
        if (size) *size = global_memory.allocations[found->second].size;
    });
}

EXPORT Result cuLaunchKernel(Handle handle, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                             unsigned block_y, unsigned block_z, unsigned shared_size, Handle stream,
                             void **arguments, void **extra) {
    return call(CONTEXT, [&] {
        auto [module_handle, kernel, max_shared_size] = look_up(driver.kernels, handle, "a kernel");
        auto module = module_of(module_handle);
        require(!extra, NOT_SUPPORTED);
        require(grid_x && grid_y && grid_z && grid_x <= INT32_MAX && grid_y <= 65535 && grid_z <= 65535);
        require(block_x && block_y && block_z && block_z <= 64 && u64(block_x) * block_y <= 1024 / block_z);
        require(shared_size <= max_shared_size);
        std::vector<u8> frame(kernel->frame_size, JUNK);
        for (size_t at = 0; at < kernel->parameters.size(); at++) {
            require(arguments && arguments[at]);
            memcpy(&frame[kernel->parameters[at].offset], arguments[at], kernel->parameters[at].size);
        }
        Launch launch{module, kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_size, frame};
        enqueue(stream, [launch] { execute(launch); });
    });
}
