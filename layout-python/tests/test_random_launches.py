"""Random signatures. Each kernel echoes its arguments' numbers, which it reads by name."""

import os
import random

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

SCALARS = dict(
    zip(
        ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"],
        map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]),
        strict=True,
    )
)
SIGNATURES = int(os.environ.get("CL_LAYOUT_SIGNATURES", "75"))
IN_A_PROGRAM = 25


def number(rng, name):
    whole = rng.randrange(0 if name[0] == "u" else -100, 100)
    return whole + 0.25 if SCALARS[name].kind == "f" else whole


def other_than(rng, name):
    return SCALARS[rng.choice([other for other in SCALARS if other != name])]


class Struct:
    """Half are declared from their dtypes, and half by the source."""

    def __init__(self, rng, name):
        self.name, self.is_declared = name, rng.random() < 0.5
        self.members = {
            f"m{n}": (rng.choice(list(SCALARS)), rng.choice([0, 0, 2])) for n in range(3)
        }
        self.dtype = np.dtype(
            [(m, SCALARS[ty], (n,) * bool(n)) for m, (ty, n) in self.members.items()]
        )

    def text(self):
        members = (f"{ty} {m}{f'[{n}]' * bool(n)};" for m, (ty, n) in self.members.items())
        return "" if self.is_declared else f"typedef struct {{ {' '.join(members)} }} {self.name};"

    def sample(self, rng, owner):
        """Its members' values, and each number with the C that reads it."""
        values, reads = {}, {}
        for m, (ty, n) in self.members.items():
            numbers = [number(rng, ty) for _ in range(n or 1)]
            values[m] = numbers if n else numbers[0]
            reads |= {f"{owner}.{m}{f'[{i}]' * bool(n)}": x for i, x in enumerate(numbers)}
        return values, reads


def parameter(rng, queue, name, structs):
    """Its type, a right argument, a wrong one, and the numbers that the kernel must find."""
    scalar, struct = rng.choice(list(SCALARS)), rng.choice(structs)
    x = number(rng, scalar)
    too_large = 1e39 if scalar == "float" else 2**1100
    match rng.choice(["scalar", "scalar", "vector", "struct", "array", "records", "local"]):
        case "scalar":
            wrong = [too_large, "1", (1, 2), None]
            wrong += [0.5, np.float32(1)] * isinstance(x, int)
            wrong += [-1, np.int8(-1)] * (scalar[0] == "u") + [1e-60] * (scalar == "float")
            right = [x, SCALARS[scalar].type(x), np.array(x)[()], np.array([x])]
            return scalar, rng.choice(right), rng.choice(wrong), {name: x}
        case "vector":
            lanes = [number(rng, scalar) for _ in range(rng.choice([2, 3, 4, 8]))]
            wrong = rng.choice([lanes[1:], [*lanes, 0], [too_large, *lanes[1:]], x])
            reads = {f"{name}.s{lane}": x for lane, x in enumerate(lanes)}
            return f"{scalar}{len(lanes)}", rng.choice([tuple, np.array])(lanes), wrong, reads
        case "struct":
            values, reads = struct.sample(rng, name)
            record = np.array([tuple(values.values())], struct.dtype)[0]
            wrong = rng.choice([{**values, "m3": 0}, {**values, "m1": "text"}, record[["m0"]], x])
            return struct.name, rng.choice([values, tuple(values.values()), record]), wrong, reads
        case "array":
            array = cla.to_device(queue, np.array([0, x], SCALARS[scalar]))
            wrong = rng.choice([cla.empty(queue, 2, other_than(rng, scalar)), array[1:], x])
            space = rng.choice(["global", "global const", "constant"])
            return f"{space} {scalar} *", array, wrong, {f"{name}[1]": x}
        case "records":
            values, reads = struct.sample(rng, f"{name}[1]")
            host = np.array([tuple(values.values())] * 2, struct.dtype)
            array = cl_layout.to_device(queue, host)
            drifted = [
                (m, other_than(rng, ty), (n,) * bool(n)) for m, (ty, n) in struct.members.items()
            ]
            return f"global {struct.name} *", array, cla.empty(queue, 2, drifted), reads
        case _:
            wrong = rng.choice([None, 16, cl.LocalMemory(1 << 40), cla.empty(queue, 4, "f4")])
            return f"local {scalar} *", cl.LocalMemory(64), wrong, {}


@pytest.mark.parametrize("seed", range(SIGNATURES // IN_A_PROGRAM))
def test_right_arguments_arrive_and_wrong_ones_are_refused_by_name(queue, seed):
    rng = random.Random(seed)
    structs = [Struct(rng, f"S{n}") for n in range(2)]
    source, signatures = "".join(struct.text() for struct in structs), []
    for kernel in range(IN_A_PROGRAM):
        each = [parameter(rng, queue, f"p{n}", structs) for n in range(rng.randint(1, 6))]
        reads = {text: x for *_, found in each for text, x in found.items()}
        head = "".join(f", {ty} p{n}" for n, (ty, *_) in enumerate(each))
        body = "".join(f"out[{n}] = {text};" for n, text in enumerate(reads))
        source += f"\nkernel void k{kernel}(global double *out{head}) {{ {body} }}"
        signatures.append((each, list(reads.values())))
    declare = {struct.name: struct.dtype for struct in structs if struct.is_declared}
    program = cl_layout.Program(queue.context, source, declare=declare).build()

    for kernel_number, (each, expected) in enumerate(signatures):
        kernel = getattr(program, f"k{kernel_number}")
        right = [argument for _, argument, *_ in each]
        # The second launch takes the shortcuts that the first has found.
        for _ in range(2):
            out = cla.to_device(queue, np.zeros(len(expected) + 1))
            kernel(queue, (1,), (1,), out, *right)
            assert out.get().tolist() == [*expected, 0], repr(kernel)
            for n, (_, _, wrong, _) in enumerate(each):
                with pytest.raises(cl_layout.ArgumentError, match=f" p{n}`"):
                    kernel(queue, (1,), (1,), out, *right[:n], wrong, *right[n + 1 :])
