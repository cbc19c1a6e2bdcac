//! Type names that mean one thing to numpy, and another to OpenCL or Rust.

/// Each spelling that has two meanings, and a spelling for each of them.
const AMBIGUOUS: [(&str, &str); 8] = [
    ("int8", "`cl_int8` for OpenCL's vector of 8 `int`, or `int8_t` for numpy's 8-bit scalar"),
    ("int16", "`cl_int16` for OpenCL's vector of 16 `int`, or `int16_t` for numpy's 16-bit scalar"),
    (
        "uint8",
        "`cl_uint8` for OpenCL's vector of 8 `uint`, or `uint8_t` (`uchar`) for numpy's 8-bit scalar",
    ),
    (
        "uint16",
        "`cl_uint16` for OpenCL's vector of 16 `uint`, or `uint16_t` (`ushort`) for numpy's 16-bit scalar",
    ),
    (
        "float16",
        "`cl_float16` for OpenCL's vector of 16 `float`, or `half` for numpy's 16-bit scalar",
    ),
    ("i8", "`char` (`int8_t`) for Rust's 8 bits, or `long` (`int64_t`) for numpy's 8 bytes"),
    ("u8", "`uchar` (`uint8_t`) for Rust's 8 bits, or `ulong` (`uint64_t`) for numpy's 8 bytes"),
    ("f16", "`half` for Rust's 16 bits; numpy's 16 bytes are a `long double`, which no device has"),
];

/// What to write in place of `name`, if it is such a name.
pub(crate) fn two_meanings(name: &str) -> Option<&'static str> {
    AMBIGUOUS.iter().find(|(known, _)| *known == name).map(|(_, choices)| *choices)
}
