//! Cuts a module's bytes into words, and the words into instructions.

use std::fmt::{self, Display};

use spirv::{MAGIC_NUMBER, Op};

use crate::MINOR_VERSIONS;
use crate::error::{Error, Result, bail, ensure};

/// The number by which instructions name a type, a value or any other result.
pub type Id = u32;

const HEADER_WORDS: usize = 5;
const MAX_BYTES: usize = 1 << 30;

/// Whether the bytes begin as a module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

pub fn decode(bytes: &[u8]) -> Result<Vec<u32>> {
    ensure!(is_spirv(bytes), "this is not SPIR-V: it does not begin with the magic number");
    ensure!(bytes.len() <= MAX_BYTES, "the module is larger than the limit of {MAX_BYTES} bytes");
    let (words, rest) = bytes.as_chunks();
    ensure!(
        rest.is_empty() && words.len() >= HEADER_WORDS,
        "the module is cut short, or was copied as text: it has {} bytes",
        bytes.len()
    );
    let is_little_endian = words[0] == MAGIC_NUMBER.to_le_bytes();
    let read = if is_little_endian { u32::from_le_bytes } else { u32::from_be_bytes };
    let [_, major, minor, _] = read(words[1]).to_be_bytes();
    ensure!(
        major == 1 && MINOR_VERSIONS.contains(&minor),
        "the module is of SPIR-V {major}.{minor}, and refcl reads 1.0 to 1.{}",
        MINOR_VERSIONS.end()
    );
    Ok(words.iter().copied().map(read).collect())
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The index of its first word in the module.
    at: usize,
    /// All its other words. Those that give a value begin with its type and its id.
    pub operands: &'a [u32],
}

pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let (mut all, mut at) = (Vec::new(), HEADER_WORDS);
    while let Some(&first) = words.get(at) {
        let (length, code) = ((first >> 16) as usize, first & 0xFFFF);
        let Some(op) = Op::from_u32(code) else { bail!("word {at} has the unknown opcode {code}") };
        let Some(operands) = words.get(at + 1..at + length) else {
            bail!("Op{op:?} at word {at}: its length of {length} words does not fit the module")
        };
        all.push(Instruction { op, at, operands });
        at += length;
    }
    Ok(all)
}

impl<'a> Instruction<'a> {
    /// The first `N` operands, and the rest.
    pub fn split<const N: usize>(self) -> Result<([u32; N], &'a [u32])> {
        split(self.operands)
    }

    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        first(self.operands)
    }

    /// Names the instruction in an error about it.
    pub fn blame(self) -> impl Fn(Error) -> Error {
        move |error| error.within(self)
    }
}

impl Display for Instruction<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Op{:?} at word {}", self.op, self.at)
    }
}

pub fn split<const N: usize>(words: &[u32]) -> Result<([u32; N], &[u32])> {
    let Some((first, rest)) = words.split_first_chunk() else { bail!("an operand is missing") };
    Ok((*first, rest))
}

pub fn first<const N: usize>(words: &[u32]) -> Result<[u32; N]> {
    Ok(split(words)?.0)
}

/// The literal string at the start of the words, and the words after it.
pub fn string(words: &[u32]) -> Result<(String, &[u32])> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    let Some(rest) = words.get(bytes.len() / 4 + 1..) else { bail!("a string has no end") };
    Ok((String::from_utf8_lossy(&bytes).into(), rest))
}

/// A literal number of one word or two.
pub fn number(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |high, &low| high << 32 | u64::from(low))
}

/// A value of one of SPIR-V's enumerations, as its `from_u32` gave it.
pub fn known<T>(value: Option<T>, what: &str) -> Result<T> {
    value.ok_or_else(|| Error::new(format!("it names an unknown {what}")))
}
