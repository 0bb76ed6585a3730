//! Converts for `compare_ml_dtypes.py`. For each 32-bit word on standard input it writes three words
//! for each format: the word as a float narrowed, narrowed with saturation, and its low bits widened.

use std::io::{self, Read, Write};

use refcl_builtins::number::{E4M3Fn, E5M2, Element, SmallFloat, bf16};

fn convert<T: SmallFloat>(word: u32) -> [u64; 3] {
    let value = f32::from_bits(word);
    let widened = T::from_raw(word.into()).widen();
    [T::narrow(value).to_raw(), T::narrow_saturating(value).to_raw(), widened.to_raw()]
}

fn main() -> io::Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let words = input.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes));
    let output: Vec<u8> = words
        .flat_map(|word| [convert::<bf16>(word), convert::<E4M3Fn>(word), convert::<E5M2>(word)])
        .flatten()
        .flat_map(|bits| (bits as u32).to_ne_bytes())
        .collect();
    io::stdout().write_all(&output)
}
