// Parses PTX. An instruction that is not understood is kept, and fails only if it is executed.
#include "ptx.h"
#include <algorithm>
#include <unordered_map>

namespace {
using Text = std::string_view;

#define NAME(name) #name,
const Text OPCODE_NAMES[] = {OPCODES(NAME)};
const Text MODIFIER_NAMES[] = {MODIFIERS(NAME)};
const Text SPECIAL_NAMES[] = {"%tid.x",   "%tid.y",   "%tid.z",   "%ntid.x",   "%ntid.y",   "%ntid.z",
                              "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z"};
const Text TYPE_NAMES[] = {"b8", "b16", "b32", "b64", "u8",  "u16", "u32", "u64",
                           "s8", "s16", "s32", "s64", "f16", "f32", "f64"};

template <size_t COUNT> int index_of(const Text (&names)[COUNT], Text name) {
    for (size_t at = 0; at < COUNT; at++) if (names[at] == name) return at;
    return -1;
}

Type type_named(Text name) {
    if (name == "pred") return {'b', 1};
    if (index_of(TYPE_NAMES, name) < 0) return {};
    return {name[0], u8(atoi(name.data() + 1))};
}

bool is_in_word(char letter) { return isalnum(u8(letter)) || (letter && strchr("_$%.", letter)); }

struct Scope {
    std::unordered_map<std::string, Operand> names;
    std::map<Text, size_t> labels;
    std::vector<std::pair<Text, size_t>> branches;
};

class Parser {
    Module &module;
    const char *rest;
    Text token;
    std::vector<Scope> scopes{1};
    Function *function = nullptr;
    u64 frame_top = 0;

    [[noreturn]] void refuse(const char *why) {
        throw Failure{INVALID_PTX, why + (" at: " + std::string(token.data(), strcspn(token.data(), "\n")))};
    }

    void skip_blanks() {
        for (;;) {
            while (isspace(u8(*rest))) rest++;
            if (rest[0] != '/') return;
            if (rest[1] == '/') rest += strcspn(rest, "\n");
            else if (const char *end = rest[1] == '*' ? strstr(rest, "*/") : nullptr) rest = end + 2;
            else return;
        }
    }

    // Moves to the next token, and returns the one that was current.
    Text take() {
        if (token.data() && token.empty()) refuse("the PTX ends early");
        skip_blanks();
        const char *start = rest;
        if (*rest == '.') {
            do rest++; while (is_in_word(*rest) && *rest != '.');
        } else if (is_in_word(*rest)) {
            while (is_in_word(*rest) || !strncmp(rest, "::", 2)) rest += *rest == ':' ? 2 : 1;
        } else if (*rest) {
            rest++;
        }
        Text taken = token;
        token = Text(start, rest - start);
        return taken;
    }

    bool accept(Text wanted) {
        if (token != wanted) return false;
        take();
        return true;
    }

    void expect(Text wanted) {
        if (!accept(wanted)) refuse("unexpected text");
    }

    // Skips a directive that fills its line and does not affect what the code computes.
    bool skip_directive() {
        static const Text IGNORED[] = {".version", ".target", ".address_size", ".file", ".loc", ".pragma"};
        if (index_of(IGNORED, token) < 0) return false;
        rest += strcspn(rest, token == ".pragma" ? ";" : "\n");
        take();
        accept(";");
        return true;
    }

    u64 number() {
        if (accept("-")) return -number();
        const char *start = token.data();
        bool is_float = start[0] == '0' && start[1] && strchr("fFdD", start[1]);
        char *end;
        u64 value = is_float ? strtoull(start + 2, &end, 16) : strtoull(start, &end, 0);
        if (end + (*end == 'U') != rest) refuse("unknown number");
        take();
        return value;
    }

    Operand named() {
        std::string name(token);
        for (size_t depth = scopes.size(); depth--;) {
            auto found = scopes[depth].names.find(name);
            if (found == scopes[depth].names.end()) continue;
            take();
            return found->second;
        }
        refuse("unknown name");
    }

    Operand operand() {
        if (token == "-" || isdigit(u8(*token.data()))) return {ZERO, number()};
        bool is_negated = accept("!");
        Operand result = named();
        result.is_negated = is_negated;
        if (accept("+") || token == "-") result.offset += number();
        return result;
    }

    std::vector<Operand> operands_until(Text end) {
        std::vector<Operand> list;
        for (; !accept(end); accept(",")) list.push_back(operand());
        return list;
    }

    u64 initial_value() {
        if (!accept("generic")) return operand().offset;
        expect("(");
        u64 address = named().offset;
        expect(")");
        return address + (accept("+") ? number() : 0);
    }

    void define_global(Text name, u64 size, u64 element_size) {
        Allocation &variable = global_memory.allocate(Allocation::VARIABLE, size);
        module.global_addresses.emplace(name, variable.address);
        scopes.back().names[std::string(name)] = {ZERO, variable.address};
        memset(variable.bytes.get(), 0, size);
        if (!accept("=")) return;
        bool is_list = accept("{");
        u64 offset = 0;
        do {
            if (offset == size) refuse("too many values");
            u64 value = initial_value();
            memcpy(variable.bytes.get() + offset, &value, element_size);
            offset += element_size;
        } while (is_list && accept(","));
        if (is_list) expect("}");
    }

    // Defines a variable or a parameter, and returns its place.
    Function::Parameter variable() {
        Text space = take();
        u64 alignment = 0;
        u64 element_size = 0;
        for (bool describes_pointee = false; *token.data() == '.';) {
            Text word = take().substr(1);
            if (word == "ptr") describes_pointee = true;
            else if (word == "align" && describes_pointee) number();
            else if (word == "align") alignment = number();
            else if (type_named(word).kind) element_size = type_named(word).bits / 8;
            else if (!describes_pointee) refuse("unknown attribute");
        }
        if (!element_size) refuse("unknown type");
        if (!alignment) alignment = element_size;
        Text name = take();
        u64 size = element_size;
        for (; accept("["); expect("]")) size *= token == "]" ? 0 : number();

        Operand place;
        if (space == ".global" || space == ".const") {
            define_global(name, size, element_size);
            return {};
        } else if (space == ".shared") {
            place.offset = size ? module.shared_memory.allocate(Allocation::VARIABLE, size).address
                                : Module::DYNAMIC_SHARED_ADDRESS;
        } else if (function && (space == ".local" || space == ".param")) {
            place = {FRAME, round_up(frame_top, alignment)};
            frame_top = place.offset + size;
            function->frame_size = std::max(function->frame_size, frame_top);
        } else {
            refuse("unknown declaration");
        }
        scopes.back().names[std::string(name)] = place;
        return {place.offset, size};
    }

    void registers() {
        while (*token.data() == '.') take();
        auto &names = scopes.back().names;
        do {
            std::string name(take());
            if (accept("<")) {
                for (u64 at = number(); at--;) names[name + std::to_string(at)] = {function->register_count++};
                expect(">");
            } else {
                names[name] = {function->register_count++};
            }
        } while (accept(","));
        expect(";");
    }

    void decode(Text mnemonic, Instruction &into) {
        auto next_part = [&] {
            Text part = mnemonic.substr(0, mnemonic.find('.'));
            mnemonic.remove_prefix(std::min(part.size() + 1, mnemonic.size()));
            return part.substr(0, part.find(':'));
        };
        int opcode = index_of(OPCODE_NAMES, next_part());
        if (opcode < 0) refuse("unknown instruction");
        into.opcode = Opcode(opcode);
        bool is_access = opcode == OP_ld || opcode == OP_ldu || opcode == OP_st;
        // Hints about caches and ordering mean nothing when threads run one after another.
        bool allows_hints = is_access || opcode == OP_membar || opcode == OP_fence;
        while (!mnemonic.empty()) {
            Text part = next_part();
            if (Type type = type_named(part); type.kind) (into.type.kind ? into.source_type : into.type) = type;
            else if (int at = index_of(MODIFIER_NAMES, part); at >= 0) into.modifiers |= 1ull << at;
            else if (!allows_hints) refuse("unknown modifier");
        }
        if (is_access && into.type.bits < 8) refuse("unknown type");
    }

    void call_operands(Instruction &into) {
        into.operands.resize(2);
        if (accept("(")) into.operands[0] = operands_until(")");
        accept(",");
        auto callee = module.functions.find(token);
        if (callee == module.functions.end()) refuse("unknown function");
        into.callee = &callee->second;
        take();
        if (accept(",") && accept("(")) into.operands[1] = operands_until(")");
    }

    void instruction_operands(Instruction &into) {
        if (into.opcode == OP_call) return call_operands(into);
        if (into.opcode == OP_bra) return scopes.back().branches.push_back({take(), function->code.size()});
        for (; token != ";"; accept(",")) {
            if (accept("{")) into.operands.push_back(operands_until("}"));
            else if (accept("[")) into.operands.push_back(operands_until("]"));
            else into.operands.push_back({operand()});
            if (accept("|")) into.operands.back().push_back(operand());
            if (into.operands.back().empty()) refuse("empty operand");
        }
    }

    void instruction_or_label() {
        Instruction instruction;
        const char *start = token.data();
        if (accept("@")) instruction.guard = operand();
        Text word = take();
        if (accept(":")) {
            scopes.back().labels[word] = function->code.size();
            return;
        }
        try {
            decode(word, instruction);
            instruction_operands(instruction);
        } catch (const Failure &) {
            instruction.opcode = OP_UNKNOWN;
        }
        for (; token != ";"; take()) instruction.opcode = OP_UNKNOWN;
        instruction.text = Text(start, rest - start);
        take();
        function->code.push_back(std::move(instruction));
    }

    // What follows a `{`. A branch to a label that is not in it is left to the scope around it.
    void block() {
        scopes.emplace_back();
        while (!accept("}")) {
            if (skip_directive()) continue;
            if (accept("{")) {
                block();
            } else if (accept(".reg")) {
                registers();
            } else if (token == ".callprototype") {
                while (take() != ";") continue;
            } else if (*token.data() == '.') {
                variable();
                expect(";");
            } else {
                instruction_or_label();
            }
        }
        Scope closed = std::move(scopes.back());
        scopes.pop_back();
        for (auto [label, at] : closed.branches) {
            auto target = closed.labels.find(label);
            if (target == closed.labels.end()) scopes.back().branches.emplace_back(label, at);
            else function->code[at].operands.push_back({{ZERO, target->second}});
        }
    }

    std::vector<Function::Parameter> parameters() {
        std::vector<Function::Parameter> list;
        if (accept("(")) for (; !accept(")"); accept(",")) list.push_back(variable());
        return list;
    }

    void kernel_or_function() {
        Function parsed;
        function = &parsed;
        frame_top = 0;
        scopes.emplace_back();
        parsed.is_kernel = take() == ".entry";
        parsed.results = parameters();
        parsed.name = take();
        parsed.parameters = parameters();
        Function &entry = module.functions[parsed.name]; // Before the body, which may call it.
        while (token != "{" && token != ";") if (!skip_directive()) take();
        parsed.is_defined = take() == "{";
        if (parsed.is_defined) block();
        if (!scopes.back().branches.empty()) refuse("a label is missing from the function that ends");
        scopes.pop_back();
        function = nullptr;
        if (!entry.is_defined) entry = std::move(parsed);
    }

public:
    explicit Parser(Module &into) : module(into), rest(into.text.c_str()) {}

    void parse() {
        auto &names = scopes[0].names;
        names["_"] = {DISCARD};
        names["WARP_SZ"] = {ZERO, 32};
        for (unsigned at = 0; at < std::size(SPECIAL_NAMES); at++) names[std::string(SPECIAL_NAMES[at])] = {FIRST_SPECIAL + at};
        take();
        if (token != ".version") throw Failure{INVALID_IMAGE, "only PTX text can be loaded"};
        while (!token.empty()) {
            if (skip_directive() || accept(".visible") || accept(".weak") || accept(".extern")) continue;
            if (accept(".section")) {
                while (take() != "}") continue;
            } else if (token == ".entry" || token == ".func") {
                kernel_or_function();
            } else {
                variable();
                expect(";");
            }
        }
    }
};
} // namespace

std::shared_ptr<Module> parse(const char *ptx) {
    auto module = std::make_shared<Module>(ptx);
    Parser(*module).parse();
    return module;
}
