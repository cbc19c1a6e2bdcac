// Runs a kernel, one thread after another.
#include "arithmetic.h"
#include <cstdio>

namespace {
// Generic addresses of the stack and of shared memory start here. Those of global memory need no conversion.
constexpr u64 STACK_WINDOW = 0x00e0'0000'0000'0000;
constexpr u64 SHARED_WINDOW = 0x00f0'0000'0000'0000;
constexpr u64 WINDOW_SIZE = 1ull << 32;
constexpr u64 FRAME_ALIGNMENT = 256;
constexpr u64 LARGEST_STACK = 1 << 20;
constexpr u64 JUNK_WORD = JUNK * 0x0101'0101'0101'0101u;

u64 blocks_started;

u64 window_of(const Instruction &instruction) {
    if (instruction.has(MOD_local, MOD_param)) return STACK_WINDOW;
    return instruction.has(MOD_shared) ? SHARED_WINDOW : 0;
}

[[noreturn]] void bad_access(Result result, const char *what, u64 address, u64 size) {
    char message[100];
    snprintf(message, sizeof message, "%s access of %u bytes at %#llx", what, unsigned(size), (unsigned long long)address);
    throw Failure{result, message};
}

struct Thread {
    const Launch &launch;
    u64 special_registers[FIRST_DECLARED - FIRST_SPECIAL] = {};
    std::vector<u8> stack = {};
    bool has_exited = false;
    // Where it is, for messages.
    const Instruction *current = nullptr;

    // Null unless the whole range is within the stack, a variable or an allocation.
    u8 *find(const Instruction &instruction, u64 address, u64 size) {
        u64 generic = address + window_of(instruction);
        bool is_global = instruction.has(MOD_global, MOD_const);
        if (!is_global && generic - STACK_WINDOW < WINDOW_SIZE) {
            u64 offset = generic - STACK_WINDOW;
            if (offset >= FRAME_ALIGNMENT && offset + size <= stack.size()) return &stack[offset];
        } else if (!is_global && generic - SHARED_WINDOW < WINDOW_SIZE) {
            if (Allocation *variable = launch.module->shared_memory.find(generic - SHARED_WINDOW, size)) {
                if (variable->block != blocks_started) memset(variable->bytes.get(), JUNK, variable->size);
                variable->block = blocks_started;
                return variable->at(generic - SHARED_WINDOW);
            }
        } else if (Allocation *allocation = global_memory.find(generic, size); allocation && allocation->is_usable) {
            return allocation->at(generic);
        }
        return nullptr;
    }
};

// One call of a function.
class Activation {
    Thread &thread;
    const Function &function;
    std::vector<u64> registers;

    u64 read(const Operand &operand) const { return (registers[operand.base] + operand.offset) ^ operand.is_negated; }

    void write(const Operand &operand, u64 value) {
        if (operand.base == ZERO || operand.base == FRAME) unknown_instruction();
        registers[operand.base] = value;
    }

    void load_or_store(const Instruction &instruction) {
        bool is_store = instruction.opcode == OP_st;
        auto &lanes = instruction.operands[is_store];
        u64 address = read(instruction.operands[!is_store][0]);
        u64 lane_size = instruction.type.bits / 8;
        u64 width = lane_size * lanes.size();
        if (instruction.has(MOD_shared)) address = low_bits(address, 32);
        if (address % width) bad_access(MISALIGNED_ADDRESS, "misaligned", address, width);
        u8 *bytes = thread.find(instruction, address, width);
        // NVRTC loads three well-aligned values as four, even where the variable ends after the third.
        bool overhangs = !bytes && !is_store && lanes.size() == 4;
        if (overhangs) bytes = thread.find(instruction, address, width - lane_size);
        if (!bytes) bad_access(ILLEGAL_ADDRESS, "illegal", address, width);
        if (is_store) {
            for (size_t at = 0; at < lanes.size(); at++) {
                u64 value = read(lanes[at]);
                memcpy(bytes + at * lane_size, &value, lane_size);
            }
            return;
        }
        for (size_t at = 0; at < lanes.size(); at++) {
            u64 value = JUNK_WORD;
            if (!overhangs || at < 3) memcpy(&value, bytes + at * lane_size, lane_size);
            write(lanes[at], to_integer(value, instruction.type));
        }
    }

    void move(const Instruction &instruction) {
        auto &targets = instruction.operands[0];
        auto &sources = instruction.operands[1];
        unsigned source_bits = instruction.type.bits / sources.size();
        unsigned target_bits = instruction.type.bits / targets.size();
        u64 packed = 0;
        for (size_t at = 0; at < sources.size(); at++) packed |= low_bits(read(sources[at]), source_bits) << at * source_bits;
        for (size_t at = 0; at < targets.size(); at++) write(targets[at], low_bits(packed >> at * target_bits, target_bits));
    }

    void set_predicates(const Instruction &instruction, const u64 *inputs) {
        bool holds = compare(instruction, inputs[0], inputs[1]);
        bool other = inputs[2] & 1;
        for (const Operand &target : instruction.operands[0]) {
            if (instruction.has(MOD_and)) write(target, holds && other);
            else if (instruction.has(MOD_or)) write(target, holds || other);
            else write(target, holds != other);
            holds = !holds;
        }
    }

    void compute(const Instruction &instruction) {
        auto &operands = instruction.operands;
        if (!instruction.type.kind || operands.size() < 2 || operands.size() > 5) unknown_instruction();
        u64 inputs[4] = {};
        for (size_t at = 1; at < operands.size(); at++) inputs[at - 1] = read(operands[at][0]);
        const Operand &target = operands[0][0];
        switch (instruction.opcode) {
        case OP_ld:
        case OP_ldu:
        case OP_st: return load_or_store(instruction);
        case OP_mov: return move(instruction);
        case OP_setp: return set_predicates(instruction, inputs);
        case OP_selp: return write(target, inputs[2] & 1 ? inputs[0] : inputs[1]);
        case OP_cvt: return write(target, to_integer(convert(instruction, inputs[0]), instruction.type));
        case OP_cvta: return write(target, inputs[0] + (instruction.has(MOD_to) ? -window_of(instruction) : window_of(instruction)));
        default: return write(target, (instruction.type.kind == 'f' ? compute_float : compute_integer)(instruction, inputs));
        }
    }

    void call(const Instruction &instruction) {
        const Function &callee = *instruction.callee;
        auto &results = instruction.operands[0];
        auto &arguments = instruction.operands[1];
        bool matches = results.size() == callee.results.size() && arguments.size() == callee.parameters.size();
        if (!callee.is_defined || !matches) unknown_instruction();
        std::vector<u8> &stack = thread.stack;
        u64 caller_top = stack.size();
        u64 frame = round_up(caller_top + 1, FRAME_ALIGNMENT);
        if (frame > LARGEST_STACK) throw Failure{ILLEGAL_ADDRESS, "stack overflow"};
        stack.resize(frame + callee.frame_size, JUNK);
        auto in_caller = [&](const Operand &parameter) {
            if (parameter.base != FRAME) unknown_instruction();
            return &stack[read(parameter)];
        };
        for (size_t at = 0; at < arguments.size(); at++)
            memcpy(&stack[frame + callee.parameters[at].offset], in_caller(arguments[at]), callee.parameters[at].size);
        Activation(thread, callee, frame).run();
        for (size_t at = 0; at < results.size(); at++)
            memcpy(in_caller(results[at]), &stack[frame + callee.results[at].offset], callee.results[at].size);
        stack.resize(caller_top);
    }

    void barrier(const Instruction &instruction) const {
        const unsigned *block = thread.launch.block;
        if (!instruction.has(MOD_sync)) unknown_instruction();
        if (block[0] * block[1] * block[2] > 1) throw Failure{NOT_SUPPORTED, "a barrier needs a block of one thread"};
    }

public:
    Activation(Thread &in, const Function &of, u64 frame) : thread(in), function(of), registers(of.register_count, JUNK_WORD) {
        registers[ZERO] = 0;
        registers[FRAME] = frame;
        memcpy(&registers[FIRST_SPECIAL], thread.special_registers, sizeof thread.special_registers);
    }

    void run() {
        for (size_t next = 0; next < function.code.size() && !thread.has_exited;) {
            const Instruction &instruction = function.code[next++];
            if (!(read(instruction.guard) & 1)) continue;
            thread.current = &instruction;
            switch (instruction.opcode) {
            case OP_bra: next = read(instruction.operands[0][0]); break;
            case OP_call: call(instruction); break;
            case OP_ret: return;
            case OP_exit: thread.has_exited = true; break;
            case OP_trap: throw Failure{LAUNCH_FAILED, "trap"};
            case OP_bar:
            case OP_barrier: barrier(instruction); break;
            case OP_membar:
            case OP_fence: break;
            case OP_UNKNOWN: unknown_instruction();
            default: compute(instruction);
            }
        }
    }
};

// Sets the six special registers for a size and an index into it, and does `visit` for every index.
template <class Visit> void for_each_index(u64 *registers, const unsigned *size, Visit visit) {
    std::copy(size, size + 3, registers + 3);
    for (registers[2] = 0; registers[2] < size[2]; registers[2]++)
        for (registers[1] = 0; registers[1] < size[1]; registers[1]++)
            for (registers[0] = 0; registers[0] < size[0]; registers[0]++) visit();
}
} // namespace

void execute(const Launch &launch) {
    Memory dynamic{Module::DYNAMIC_SHARED_ADDRESS};
    launch.module->shared_memory.allocations[Module::DYNAMIC_SHARED_ADDRESS] =
        dynamic.allocate(Allocation::VARIABLE, launch.dynamic_shared_size);
    Thread thread{launch};
    try {
        for_each_index(thread.special_registers + 6, launch.grid, [&] {
            blocks_started++;
            for_each_index(thread.special_registers, launch.block, [&] {
                thread.has_exited = false;
                thread.stack.resize(FRAME_ALIGNMENT); // So that no variable has a null address.
                thread.stack.insert(thread.stack.end(), launch.frame.begin(), launch.frame.end());
                Activation(thread, *launch.kernel, FRAME_ALIGNMENT).run();
            });
        });
    } catch (Failure &failure) {
        failure.message += ", in " + std::string(launch.kernel->name) + ": ";
        for (char letter : thread.current->text) {
            if (!isspace(u8(letter))) failure.message += letter;
            else if (failure.message.back() != ' ') failure.message += ' ';
        }
        throw;
    }
}
