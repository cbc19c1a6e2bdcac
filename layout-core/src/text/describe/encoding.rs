//! From a file's bytes to text.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf16Le => "UTF-16LE",
            Self::Utf16Be => "UTF-16BE",
        }
    }
}

pub(crate) struct Decoded {
    /// Without the byte-order mark, and with U+FFFD for what is malformed.
    pub text: String,
    pub encoding: Encoding,
    pub is_malformed: bool,
}

impl Decoded {
    /// Reads UTF-8, unless a byte-order mark says UTF-16.
    pub fn new(bytes: &[u8]) -> Self {
        match bytes {
            [0xFF, 0xFE, rest @ ..] => Self::utf16(rest, Encoding::Utf16Le, u16::from_le_bytes),
            [0xFE, 0xFF, rest @ ..] => Self::utf16(rest, Encoding::Utf16Be, u16::from_be_bytes),
            [0xEF, 0xBB, 0xBF, rest @ ..] | rest => Self {
                text: String::from_utf8_lossy(rest).into_owned(),
                encoding: Encoding::Utf8,
                is_malformed: str::from_utf8(rest).is_err(),
            },
        }
    }

    fn utf16(bytes: &[u8], encoding: Encoding, unit: fn([u8; 2]) -> u16) -> Self {
        let (pairs, odd) = bytes.as_chunks();
        let mut units = Vec::from_iter(pairs.iter().map(|pair| unit(*pair)));
        if !odd.is_empty() {
            // Half of a surrogate pair, which is malformed too.
            units.push(0xD800);
        }

        match String::from_utf16(&units) {
            Ok(text) => Self { text, encoding, is_malformed: false },
            Err(_) => Self { text: String::from_utf16_lossy(&units), encoding, is_malformed: true },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Decoded;

    #[test]
    fn each_encoding_is_read_and_damage_is_noticed() {
        for (bytes, text, name, is_malformed) in [
            (&b"a\xC3\xA9"[..], "a\u{e9}", "UTF-8", false),
            (b"\xEF\xBB\xBFa", "a", "UTF-8", false),
            (b"a\xE9", "a\u{fffd}", "UTF-8", true),
            (b"\xFF\xFEa\0\x3D\xD8\0\xDE", "a\u{1f600}", "UTF-16LE", false),
            (b"\xFE\xFF\0a\0\xE9", "a\u{e9}", "UTF-16BE", false),
            (b"\xFF\xFEa\0b", "a\u{fffd}", "UTF-16LE", true),
            (b"\xFE\xFF\xD8\x3D\0a", "\u{fffd}a", "UTF-16BE", true),
        ] {
            let read = Decoded::new(bytes);
            assert_eq!((&*read.text, read.encoding.name()), (text, name));
            assert_eq!(read.is_malformed, is_malformed, "{text}");
        }
    }
}
