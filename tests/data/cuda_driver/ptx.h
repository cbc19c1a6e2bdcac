// A PTX module as ptx.cpp parses it and execute.cpp runs it.
#pragma once
#include "memory.h"
#include <string_view>
#include <vector>

#define OPCODES(X)                                                                                      \
    X(ld) X(ldu) X(st) X(mov) X(cvta) X(cvt) X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(neg)    \
    X(abs) X(min) X(max) X(rcp) X(sqrt) X(copysign) X(and) X(or) X(xor) X(not) X(shl) X(shr) X(shf)     \
    X(prmt) X(bfe) X(bfi) X(popc) X(clz) X(dp2a) X(dp4a) X(setp) X(selp) X(bra) X(call) X(ret) X(exit)  \
    X(trap) X(bar) X(barrier) X(membar) X(fence)
#define DEFINE_OPCODE(name) OP_##name,
enum Opcode : u8 { OPCODES(DEFINE_OPCODE) OP_UNKNOWN };

#define MODIFIERS(X)                                                                                    \
    X(global) X(const) X(shared) X(local) X(param) X(to) X(lo) X(hi) X(wide) X(sat) X(ftz) X(approx)    \
    X(full) X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(l) X(r) X(wrap) X(clamp) X(eq) X(ne)  \
    X(lt) X(le) X(gt) X(ge) X(ls) X(hs) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(and)  \
    X(or) X(xor) X(uni) X(sync) X(aligned) X(cta)
#define DEFINE_MODIFIER(name) MOD_##name,
enum Modifier { MODIFIERS(DEFINE_MODIFIER) };

struct Type {
    char kind = 0; // 'b', 'u', 's' or 'f', as in PTX. A predicate is 'b' with one bit.
    u8 bits = 0;
};

// Every function's registers begin with these. The twelve special ones are %tid.x to %nctaid.z.
enum Register : unsigned { ZERO, FRAME, DISCARD, FIRST_SPECIAL, FIRST_DECLARED = FIRST_SPECIAL + 12 };

// A register plus a constant, which also covers literals, labels and the addresses of variables.
struct Operand {
    unsigned base = ZERO;
    u64 offset = 0;
    bool is_negated = false;
};

struct Function;

struct Instruction {
    Opcode opcode = OP_UNKNOWN;
    Type type, source_type;
    u64 modifiers = 0;
    Operand guard = {ZERO, 1};
    // Each has one element, unless it is a vector. A call has two: its results and its arguments.
    std::vector<std::vector<Operand>> operands;
    const Function *callee = nullptr;
    std::string_view text;

    template <class... Modifiers> bool has(Modifiers... any) const { return modifiers & ((1ull << any) | ...); }
};

// Parameters and local variables both lie in the function's frame, on the thread's stack.
struct Function {
    struct Parameter { u64 offset, size; };
    std::string_view name;
    bool is_kernel = false;
    bool is_defined = false;
    std::vector<Parameter> parameters, results;
    u64 frame_size = 0;
    unsigned register_count = FIRST_DECLARED;
    std::vector<Instruction> code;
};

struct Module {
    static constexpr u64 DYNAMIC_SHARED_ADDRESS = 1 << 30;
    const std::string text;
    std::map<std::string_view, Function> functions;
    std::multimap<std::string_view, u64> global_addresses;
    Memory shared_memory{1024};

    explicit Module(const char *ptx) : text(ptx) {}
    ~Module() {
        for (auto &[name, address] : global_addresses) global_memory.allocations.erase(address);
    }
};

struct Launch {
    std::shared_ptr<Module> module;
    const Function *kernel;
    unsigned grid[3], block[3];
    unsigned dynamic_shared_size;
    std::vector<u8> frame; // With the parameters filled in.
};

// Both throw a Failure.
std::shared_ptr<Module> parse(const char *ptx);
void execute(const Launch &launch);
