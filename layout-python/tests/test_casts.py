"""Casts give what numpy's `astype` does, and only "unsafe" lets a value change."""

import itertools

import cl_layout
import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
from cl_layout import InvalidValueError

NUMBERS = [kind + size for kind in "iu" for size in "1248"] + ["f2", "f4", "f8"]


def extremes(dtype):
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        return np.array([0, -1.5, limits.tiny, np.inf, np.nan, limits.min, limits.max], dtype)

    limits = np.iinfo(dtype)
    return np.array([0, 100, limits.max // 2, limits.min, limits.max], dtype)


def keeps_its_value(value, result):
    if result.dtype.kind == "f":
        return np.isinf(value) or not np.isinf(result)
    return int(value) == int(result)


@pytest.mark.parametrize("order", "<>")
def test_each_pair_of_numbers_in_each_direction(queue, order):
    for source, target in itertools.permutations(map(np.dtype, NUMBERS), 2):
        if not np.can_cast(source, target, "same_kind"):
            continue

        for value in extremes(source):
            host = np.full(40, 1, source.newbyteorder(order))
            host[33] = value
            with np.errstate(over="ignore"):
                expected = host.astype(target)
            on_device = cl.array.to_device(queue, host.astype(source))

            def both_ways(casting, host=host, target=target, on_device=on_device):
                yield lambda: cl_layout.to_device(queue, host, dtype=target, casting=casting).get()
                yield lambda: cl_layout.to_host(
                    on_device, target.newbyteorder(order), casting=casting
                )

            for transfer in both_ways("unsafe"):
                np.testing.assert_array_equal(transfer(), expected)

            for transfer in both_ways("same_kind"):
                if keeps_its_value(value, expected[33]):
                    np.testing.assert_array_equal(transfer(), expected)
                else:
                    with pytest.raises(InvalidValueError, match="record 33.*does not fit"):
                        transfer()


@pytest.mark.parametrize(
    ("fitting", "changed", "dtype"),
    [
        (np.array([b"ab"], "S4"), np.array([b"abc"], "S4"), "S2"),
        (np.array([12], "i4"), np.array([123], "i4"), "S2"),
        (np.array([2000, "NaT"], "M8[ms]"), np.array([2001], "M8[ms]"), "M8[s]"),
        (np.array([1], "m8[D]"), np.array([10**9], "m8[D]"), "m8[ns]"),
        (np.array([b"ab"], "V4"), np.array([b"abc"], "V4"), "V2"),
        (np.array([0.1j]), np.array([1e300j]), "c8"),
    ],
)
def test_text_times_and_complex_numbers(queue, fitting, changed, dtype):
    array = cl_layout.to_device(queue, fitting, dtype=dtype, casting="same_kind")
    np.testing.assert_array_equal(array.get(), fitting.astype(dtype))

    # Newer versions of numpy refuse an overflow of times themselves.
    refusals = InvalidValueError, cl_layout.ArgumentError
    with pytest.raises(refusals):
        cl_layout.to_device(queue, changed, dtype=dtype, casting="same_kind")
    with pytest.raises(refusals):
        cl_layout.to_host(cl_layout.to_device(queue, changed), dtype, casting="same_kind")


@pytest.mark.parametrize("async_", [False, True])
def test_a_late_misfit_is_named_and_leaves_the_output_as_it_was(queue, async_):
    count = 3_000_000
    data = {"x": np.ones(count), "inner": {"ids": np.ones((count, 2), "i8")}}
    data["inner"]["ids"][-7, 1] = 3_000_000_000
    dtype = np.dtype([("x", "f4"), ("inner", [("ids", "i4", 2)])])
    out = cl_layout.to_device(queue, np.zeros(count, dtype))

    with pytest.raises(InvalidValueError, match="3000000000 does not fit int32") as caught:
        cl_layout.to_device(queue, data, out=out, casting="same_kind", async_=async_)
    assert (caught.value.record, caught.value.field) == (count - 7, "inner.ids")
    assert not out.get().view("u1").any()


def test_a_byte_that_is_no_bool_is_refused_in_any_form(queue):
    array = cl_layout.to_device(queue, np.array([(2, 0)], [("on", "u1"), ("x", "f4")]))
    with pytest.raises(InvalidValueError, match="`on`"):
        cl_layout.to_columns(array, [("on", "?"), ("x", "f4")])
    with pytest.raises(InvalidValueError, match="`on`"):
        cl_layout.to_host(array, [("on", "?"), ("x", "f8")], casting="safe")


@pytest.mark.parametrize(
    ("host", "dtype"),
    [(np.array([2**63], "u8"), "m8[s]"), (np.array([complex(np.inf, 1e300)]), "c8")],
)
def test_a_time_or_a_part_of_a_complex_number_does_not_overflow(queue, host, dtype):
    with pytest.raises(cl_layout.InvalidValueError):
        cl_layout.to_device(queue, host, dtype=dtype, casting="same_kind")
