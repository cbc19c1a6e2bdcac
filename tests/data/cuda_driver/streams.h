// Queued work, which runs only when something waits for it, and only as far as needed.
#pragma once
#include "memory.h"
#include <cstdio>
#include <deque>
#include <functional>
#include <vector>

inline Result report(const Failure &failure) {
    if (!failure.message.empty()) fprintf(stderr, "CUDA stand-in: %s\n", failure.message.c_str());
    return failure.result;
}

struct Stream;

// The point at which a stream has done `count` pieces of work.
struct Position {
    std::shared_ptr<Stream> stream;
    u64 count = 0;
};

struct Work {
    std::function<void()> action = nullptr;
    std::vector<Position> waits_for = {};
};

struct Stream {
    bool syncs_with_default = false;
    bool is_destroyed = false;
    u64 done = 0;
    std::deque<Work> queue;
};

inline bool is_reached(const Position &position) { return !position.stream || position.stream->done >= position.count; }

struct Streams {
    // Destroyed streams stay, since their work may not have run.
    std::map<u64, std::shared_ptr<Stream>> by_handle = {{0, std::make_shared<Stream>()}};
    // The first failure of queued work. Later work is dropped.
    Result fault = SUCCESS;

    static Position end_of(const std::shared_ptr<Stream> &stream) { return {stream, stream->done + stream->queue.size()}; }

    Position enqueue(const std::shared_ptr<Stream> &stream, Work work = {}) {
        auto &default_stream = by_handle[0];
        if (stream->syncs_with_default) work.waits_for.push_back(end_of(default_stream));
        if (stream == default_stream) {
            for (auto &[handle, other] : by_handle)
                if (other->syncs_with_default && !other->queue.empty()) work.waits_for.push_back(end_of(other));
        }
        stream->queue.push_back(std::move(work));
        return end_of(stream);
    }

    void run_to(const Position &position) {
        while (!is_reached(position)) {
            Stream &stream = *position.stream;
            const Work &work = stream.queue.front();
            for (const Position &earlier : work.waits_for) run_to(earlier);
            try {
                if (work.action && !fault) work.action();
            } catch (const Failure &failure) {
                fault = report(failure);
            }
            stream.queue.pop_front();
            stream.done++;
        }
    }

    void run_all() {
        for (auto &[handle, stream] : by_handle) run_to(end_of(stream));
    }

    void throw_fault() const {
        if (fault) throw Failure{fault};
    }

    void wait(const Position &position) {
        run_to(position);
        throw_fault();
    }

    void wait_for_all() {
        run_all();
        throw_fault();
    }
};
