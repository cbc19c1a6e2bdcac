// What the instructions that only compute a value give. Values are the bits of registers.
#pragma once
#include "ptx.h"
#include <algorithm>
#include <cmath>

// Each holds every 64-bit integer exactly, with or without a sign.
using Integer = __int128;
using Real = long double;

[[noreturn]] inline void unknown_instruction() {
    throw Failure{ILLEGAL_INSTRUCTION, "the stand-in does not know this instruction"};
}

inline u64 low_bits(u64 value, unsigned count) { return count < 64 ? value & ((1ull << count) - 1) : value; }

inline Integer to_integer(u64 value, Type type) {
    if (type.kind != 's') return low_bits(value, type.bits);
    return int64_t(value << (64 - type.bits)) >> (64 - type.bits);
}

template <class Number> u64 saturate(Number value, Type type) {
    Integer limit = Integer(1) << (type.bits - (type.kind == 's'));
    return Integer(std::clamp<Number>(value, type.kind == 's' ? -limit : 0, limit - 1));
}

struct FloatFormat {
    int fraction_bits, bias;
    u64 sign, infinity;

    explicit FloatFormat(Type type)
        : fraction_bits(type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52),
          bias((1 << (type.bits - fraction_bits - 2)) - 1),
          sign(1ull << (type.bits - 1)),
          infinity(sign - (1ull << fraction_bits)) {}
};

inline Real to_real(const Instruction &instruction, u64 value, Type type) {
    FloatFormat format(type);
    u64 magnitude = value & (format.sign - 1);
    int exponent = magnitude >> format.fraction_bits;
    u64 digits = low_bits(value, format.fraction_bits);
    if (exponent) digits |= 1ull << format.fraction_bits;
    else if (instruction.has(MOD_ftz) && type.bits == 32) digits = 0;
    Real real = ldexpl(digits, std::max(exponent, 1) - format.bias - format.fraction_bits);
    if (magnitude >= format.infinity) real = magnitude == format.infinity ? INFINITY : NAN;
    return value & format.sign ? -real : real;
}

inline Real round_to_whole(const Instruction &instruction, Real value) {
    if (instruction.has(MOD_rz, MOD_rzi)) return truncl(value);
    if (instruction.has(MOD_rm, MOD_rmi)) return floorl(value);
    if (instruction.has(MOD_rp, MOD_rpi)) return ceill(value);
    return rintl(value);
}

// Rounds to the instruction's type, in the way that its modifiers ask for.
inline u64 from_real(const Instruction &instruction, Real value) {
    FloatFormat format(instruction.type);
    if (instruction.has(MOD_sat)) value = value > 0 ? fminl(value, 1) : 0;
    if (std::isnan(value)) return format.sign - 1;
    u64 sign = std::signbit(value) ? format.sign : 0;
    if (std::isinf(value)) return sign | format.infinity;
    if (value == 0) return sign;
    int exponent = std::max(ilogbl(value), 1 - format.bias);
    if (exponent > format.bias) {
        bool rounds_toward_zero = instruction.has(MOD_rz, sign ? MOD_rp : MOD_rm);
        return sign | (format.infinity - rounds_toward_zero);
    }
    u64 digits = fabsl(round_to_whole(instruction, ldexpl(value, format.fraction_bits - exponent)));
    if (instruction.has(MOD_ftz) && instruction.type.bits == 32 && !(digits >> format.fraction_bits)) return sign;
    // The leading digit carries into the exponent.
    return sign | ((u64(exponent + format.bias - 1) << format.fraction_bits) + digits);
}

inline u64 convert(const Instruction &instruction, u64 value) {
    Type to = instruction.type;
    Type from = instruction.source_type;
    if (!from.kind) unknown_instruction();
    if (from.kind != 'f') {
        Integer integer = to_integer(value, from);
        if (to.kind == 'f') return from_real(instruction, integer);
        return instruction.has(MOD_sat) ? saturate(integer, to) : u64(integer);
    }
    Real real = to_real(instruction, value, from);
    if (instruction.has(MOD_rni, MOD_rzi, MOD_rmi, MOD_rpi)) real = round_to_whole(instruction, real);
    if (to.kind == 'f') return from_real(instruction, real);
    if (std::isnan(real)) return from.bits == 64 || to.bits == 64 ? 1ull << (to.bits - 1) : 0;
    return saturate(real, to);
}

inline bool compare(const Instruction &instruction, u64 left, u64 right) {
    Type type = instruction.type;
    auto ordered = [&](auto a, auto b) {
        if (a == b) return instruction.has(MOD_eq, MOD_le, MOD_ge, MOD_ls, MOD_hs, MOD_equ, MOD_leu, MOD_geu, MOD_num);
        if (a < b) return instruction.has(MOD_ne, MOD_lt, MOD_le, MOD_lo, MOD_ls, MOD_neu, MOD_ltu, MOD_leu, MOD_num);
        if (a > b) return instruction.has(MOD_ne, MOD_gt, MOD_ge, MOD_hi, MOD_hs, MOD_neu, MOD_gtu, MOD_geu, MOD_num);
        return instruction.has(MOD_equ, MOD_neu, MOD_ltu, MOD_leu, MOD_gtu, MOD_geu, MOD_nan);
    };
    if (type.kind == 'f') return ordered(to_real(instruction, left, type), to_real(instruction, right, type));
    return ordered(to_integer(left, type), to_integer(right, type));
}

// Narrower types are computed as doubles and then rounded. Only for fma would that be a different answer.
inline u64 compute_float(const Instruction &instruction, const u64 *inputs) {
    if (instruction.has(MOD_rz, MOD_rm, MOD_rp)) unknown_instruction();
    double a = to_real(instruction, inputs[0], instruction.type);
    double b = to_real(instruction, inputs[1], instruction.type);
    double c = to_real(instruction, inputs[2], instruction.type);
    auto rounded = [&](double value) { return from_real(instruction, value); };
    switch (instruction.opcode) {
    case OP_add: return rounded(a + b);
    case OP_sub: return rounded(a - b);
    case OP_mul: return rounded(a * b);
    case OP_div: return rounded(a / b);
    case OP_mad:
    case OP_fma: return rounded(instruction.type.bits == 32 ? fmaf(a, b, c) : fma(a, b, c));
    case OP_neg: return rounded(-a);
    case OP_abs: return rounded(fabs(a));
    case OP_min: return rounded(a == b && std::signbit(a) ? a : a == b ? b : fmin(a, b));
    case OP_max: return rounded(a == b && std::signbit(a) ? b : a == b ? a : fmax(a, b));
    case OP_rcp: return rounded(1 / a);
    case OP_sqrt: return rounded(sqrt(a));
    case OP_copysign: return rounded(copysign(b, a));
    default: unknown_instruction();
    }
}

inline u64 permute_bytes(u64 bytes, u64 selectors) {
    u64 result = 0;
    for (int at = 0; at < 4; at++, selectors >>= 4) {
        u8 byte = bytes >> 8 * (selectors & 7);
        if (selectors & 8) byte = byte & 0x80 ? 0xff : 0;
        result |= u64(byte) << 8 * at;
    }
    return result;
}

inline u64 dot_product(const Instruction &instruction, const u64 *inputs) {
    int count = instruction.opcode == OP_dp4a ? 4 : 2;
    Type left = {instruction.type.kind, u8(32 / count)};
    Type right = {instruction.source_type.kind, 8};
    u64 bytes = inputs[1] >> (instruction.has(MOD_hi) ? 16 : 0);
    u64 sum = inputs[2];
    for (int at = 0; at < count; at++) sum += to_integer(inputs[0] >> left.bits * at, left) * to_integer(bytes >> 8 * at, right);
    return sum;
}

inline u64 compute_integer(const Instruction &instruction, const u64 *inputs) {
    Type type = instruction.type;
    unsigned bits = type.bits;
    Integer a = to_integer(inputs[0], type);
    Integer b = to_integer(inputs[1], type);
    u64 pair = inputs[1] << 32 | low_bits(inputs[0], 32);
    if (instruction.has(MOD_sat)) unknown_instruction();
    switch (instruction.opcode) {
    case OP_add: return a + b;
    case OP_sub: return a - b;
    case OP_mul:
    case OP_mad: return (__uint128_t(a) * b >> (instruction.has(MOD_hi) ? bits : 0)) + inputs[2];
    case OP_div: return b ? a / b : -1;
    case OP_rem: return b ? a % b : -1;
    case OP_neg: return -a;
    case OP_abs: return a < 0 ? -a : a;
    case OP_min: return std::min(a, b);
    case OP_max: return std::max(a, b);
    case OP_and: return a & b;
    case OP_or: return a | b;
    case OP_xor: return a ^ b;
    case OP_not: return ~a;
    case OP_shl: return __uint128_t(a) << std::min(unsigned(inputs[1]), bits);
    case OP_shr: return a >> std::min(unsigned(inputs[1]), bits);
    case OP_popc: return __builtin_popcountll(a);
    case OP_clz: return a ? __builtin_clzll(a) - (64 - bits) : bits;
    case OP_prmt: return permute_bytes(pair, inputs[2]);
    case OP_dp2a:
    case OP_dp4a: return dot_product(instruction, inputs);
    case OP_shf: {
        unsigned count = instruction.has(MOD_clamp) ? std::min(unsigned(inputs[2]), 32u) : inputs[2] & 31;
        return instruction.has(MOD_l) ? pair << count >> 32 : pair >> count;
    }
    case OP_bfe: {
        u8 length = std::min<unsigned>(u8(inputs[2]), bits);
        return length ? to_integer(a >> std::min<unsigned>(u8(inputs[1]), bits), {type.kind, length}) : 0;
    }
    case OP_bfi: {
        unsigned position = u8(inputs[2]);
        if (position >= bits) return b;
        u64 mask = low_bits(-1, u8(inputs[3])) << position;
        return (b & ~mask) | (u64(a) << position & mask);
    }
    default: unknown_instruction();
    }
}
