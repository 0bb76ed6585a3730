//! `printf`. An input is a format, then a NUL, then a type byte and a value for each argument.

#![no_main]

use libfuzzer_sys::fuzz_target;
use refcl_builtins::printf::{PrintfType, format};
use refcl_builtins::types::Arithmetic::{self, *};

const ELEMENTS: [Arithmetic; 11] =
    [Int, Double, Char, UChar, Short, UShort, UInt, Long, ULong, Half, Float];
const COUNTS: [u8; 8] = [1, 1, 1, 2, 3, 4, 8, 16];

fuzz_target!(|bytes: &[u8]| {
    let end = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    let (mut types, mut components) = (Vec::new(), Vec::new());
    for &[code, value @ ..] in bytes.get(end + 1..).unwrap_or_default().as_chunks::<9>().0 {
        let (count, bits) = (COUNTS[usize::from(code >> 5)], u64::from_le_bytes(value));
        if let Some(&element) = ELEMENTS.get(usize::from(code & 15)) {
            types.push(PrintfType::Numbers { element, count });
            let bits = element.scalar_type().truncate(bits);
            components.extend(std::iter::repeat_n(bits, count.into()));
        } else {
            types.push(PrintfType::Pointer);
            components.push(bits);
        }
    }
    let mut read_string = |address: u64| address.is_multiple_of(2).then(|| b"text".to_vec());
    let mut out = Vec::new();
    if format(&bytes[..end], &types, &components, &mut read_string, &mut out).is_err() {
        assert!(out.is_empty(), "a call that fails prints nothing");
    }
});
