// What the driver keeps, and the checks that its calls share.
#pragma once
#include "ptx.h"
#include "streams.h"
#include <mutex>

// Handles are numbers that are never reused, so that a stale one is always noticed.
using Handle = u64;
constexpr Handle DEFAULT_STREAM = 0;
constexpr Handle LAST_DEFAULT_STREAM = 2;
constexpr Handle PRIMARY_CONTEXT = 0x100;

struct Event {
    Position position;
    int queries = 0;
};

struct Kernel {
    Handle module;
    const Function *function;
    unsigned max_shared_size = 48 << 10;
};

struct Driver {
    std::mutex mutex;
    bool is_initialised = false;
    long context_references = 0;
    u64 context_id = 1;
    // From a reset until the next retain.
    bool is_context_reset = false;
    long calls_until_failure = 0;
    bool has_failed = false;
    Handle last_handle = PRIMARY_CONTEXT;
    Streams streams;
    std::map<Handle, Event> events;
    std::map<Handle, std::shared_ptr<Module>> modules;
    std::map<Handle, Kernel> kernels;
};

inline Driver &driver = *new Driver;
inline Streams &streams = driver.streams;
inline thread_local Handle current_context;

inline void require(bool condition, Result otherwise = INVALID_VALUE) {
    if (!condition) throw Failure{otherwise};
}

[[noreturn]] inline void misuse(const char *what, const char *how = "") {
    fprintf(stderr, "CUDA stand-in: %s%s\n", what, how);
    abort();
}

enum Needs { NOTHING, INIT, CONTEXT };

// Every call of the driver takes this path.
inline Result call(Needs needs, const std::function<void()> &body) {
    std::lock_guard lock(driver.mutex);
    if (driver.calls_until_failure > 0 && --driver.calls_until_failure == 0) {
        driver.has_failed = true;
        return UNKNOWN;
    }
    if (needs != NOTHING && !driver.is_initialised) return NOT_INITIALIZED;
    if (needs == CONTEXT && !current_context) return INVALID_CONTEXT;
    if (needs == CONTEXT && (!driver.context_references || driver.is_context_reset)) return CONTEXT_IS_DESTROYED;
    if (needs == CONTEXT && streams.fault) return streams.fault;
    try {
        body();
        return SUCCESS;
    } catch (const Failure &failure) {
        return report(failure);
    }
}

template <class Value> Value &output(Value *pointer) {
    require(pointer);
    return *pointer;
}

template <class Object> Object &look_up(std::map<Handle, Object> &objects, Handle handle, const char *kind) {
    require(handle, INVALID_HANDLE);
    auto found = objects.find(handle);
    if (found == objects.end()) misuse(kind, " was used that is destroyed or never existed");
    return found->second;
}

inline Event &event_of(Handle handle) { return look_up(driver.events, handle, "an event"); }
inline std::shared_ptr<Module> &module_of(Handle handle) { return look_up(driver.modules, handle, "a module"); }

inline std::shared_ptr<Stream> &stream_of(Handle handle) {
    if (handle <= LAST_DEFAULT_STREAM) return streams.by_handle[DEFAULT_STREAM];
    auto &stream = look_up(streams.by_handle, handle, "a stream");
    if (stream->is_destroyed) misuse("a stream was used that is destroyed");
    return stream;
}

inline Position enqueue(Handle stream, std::function<void()> action = nullptr) {
    return streams.enqueue(stream_of(stream), {std::move(action)});
}
