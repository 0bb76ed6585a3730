//! The ways that a file gives the contents of memory, and the bytes that they stand for.

use std::path::PathBuf;
use std::sync::Arc;

use refcl_builtins::types::Arithmetic;

use crate::{Element, Files, Number, npy};

/// Numbers stay text until the kernel says what type they have.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Data {
    Values(Vec<String>),
    Fill(String),
    Range { start: String, stop: String, step: String, includes_stop: bool },
    Random { low: String, high: String, seed: u64 },
    File(Files, PathBuf),
    Bytes(Arc<[u8]>),
}

/// A bound or a step. Integers stay exact, as a double cannot hold every `long`.
#[derive(Clone, Copy)]
struct Amount {
    integer: Option<i128>,
    real: f64,
}

impl Amount {
    fn parse(text: &str) -> Result<Self, String> {
        let integer = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        };
        let integer = integer.filter(|it| it.unsigned_abs() <= 1 << u64::BITS);
        let real = integer.map(|it| it as f64).or_else(|| text.parse().ok());
        let real = real.filter(|it: &f64| it.is_finite());
        real.map(|real| Self { integer, real })
            .ok_or_else(|| format!("{text} is not a finite number"))
    }

    fn exact(self) -> Result<i128, String> {
        self.integer.ok_or_else(|| format!("{} is not an integer", self.real))
    }
}

fn integer(ty: Arithmetic, value: i128) -> Result<Number, String> {
    Number::integer(ty, value).ok_or_else(|| format!("{value} does not fit in {}", ty.name()))
}

/// Output `index` of SplitMix64. The generator is part of the format, so it is spelled out here.
fn random_bits(seed: u64, index: usize) -> u64 {
    let state = seed.wrapping_add(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(index as u64 + 1));
    let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

fn range_length([start, stop, step]: [Amount; 3], includes_stop: bool) -> Result<usize, String> {
    let span = match (start.integer, stop.integer) {
        (Some(start), Some(stop)) => (stop - start) as f64,
        _ => stop.real - start.real,
    };
    let steps = span / step.real;
    let length = if includes_stop { steps.round() + 1.0 } else { steps.ceil() };
    if length.is_finite() && length >= 1.0 {
        Ok(length as usize)
    } else {
        Err("the range's step never leads from its start to its stop".into())
    }
}

pub(crate) fn zeroed(size: usize) -> Result<Vec<u8>, String> {
    bytemuck::try_zeroed_vec(size).map_err(|()| format!("the host cannot provide {size} bytes"))
}

/// The memory that is being filled.
pub(crate) struct Room<'a> {
    pub element: &'a Element,
    /// None if the data decides.
    pub size: Option<usize>,
    pub max_size: usize,
    /// Whether a structured array goes in as it is, whatever its fields.
    pub takes_bytes: bool,
}

impl Room<'_> {
    pub fn zeroed(&self) -> Result<Vec<u8>, String> {
        self.allocate(self.size.ok_or("it needs a 'count' of elements, or a 'size' in bytes")?)
    }

    fn allocate(&self, size: usize) -> Result<Vec<u8>, String> {
        self.check(size)?;
        zeroed(size)
    }

    pub fn check(&self, size: usize) -> Result<(), String> {
        match self.size {
            Some(wanted) if wanted != size => Err(format!("it has {size} bytes, not {wanted}")),
            _ if size == 0 => Err("it is empty".into()),
            _ if size > self.max_size => {
                // A size that overflows is kept at the largest number.
                let more = if size == usize::MAX { " or more" } else { "" };
                Err(format!("{size}{more} bytes are over the device's limit of {}", self.max_size))
            }
            _ => Ok(()),
        }
    }

    /// Memory for exactly this many numbers.
    fn holding(&self, numbers: usize) -> Result<Vec<u8>, String> {
        let (width, size) = (self.element.width(), self.element.size());
        if self.size.is_none() && !numbers.is_multiple_of(width) {
            return Err(format!("{numbers} numbers do not make whole elements of {width}"));
        }
        let bytes = self.allocate(self.size.unwrap_or((numbers / width).saturating_mul(size)))?;
        match self.element.slots(bytes.len()).count() {
            wanted if wanted == numbers => Ok(bytes),
            wanted => Err(format!("it needs {wanted} numbers, but has {numbers}")),
        }
    }

    fn fill(
        &self,
        mut bytes: Vec<u8>,
        number: impl Fn(usize, Arithmetic) -> Result<Number, String>,
    ) -> Result<Vec<u8>, String> {
        for (index, slot) in self.element.slots(bytes.len()).enumerate() {
            number(index, slot.ty)?.write(&mut bytes[slot.offset..]);
        }
        Ok(bytes)
    }
}

impl Data {
    pub fn bytes(&self, room: &Room) -> Result<Vec<u8>, String> {
        match self {
            Self::Values(values) => room
                .fill(room.holding(values.len())?, |index, ty| Number::parse(ty, &values[index])),
            Self::Fill(value) => {
                let mut bytes = room.zeroed()?;
                let one = vec![0; room.element.size().min(bytes.len())];
                let one = room.fill(one, |_, ty| Number::parse(ty, value))?;
                bytes.iter_mut().zip(one.iter().cycle()).for_each(|(to, from)| *to = *from);
                Ok(bytes)
            }
            Self::Range { start, stop, step, includes_stop } => {
                let (start, step) = (Amount::parse(start)?, Amount::parse(step)?);
                let length = range_length([start, Amount::parse(stop)?, step], *includes_stop)?;
                room.fill(room.holding(length)?, |index, ty| match ty.is_float() {
                    true => Ok(Number::rounded(ty, start.real + index as f64 * step.real)),
                    false => integer(ty, start.exact()? + index as i128 * step.exact()?),
                })
            }
            Self::Random { low, high, seed } => {
                let (low, high) = (Amount::parse(low)?, Amount::parse(high)?);
                let exact = low.integer.zip(high.integer).map(|(low, high)| low < high);
                if !exact.unwrap_or(low.real < high.real) {
                    return Err("'random' needs a low bound, then a higher one".into());
                }
                room.fill(room.zeroed()?, |index, ty| {
                    let bits = random_bits(*seed, index);
                    if ty.is_float() {
                        let share = (bits >> 11) as f64 / (1u64 << 53) as f64;
                        return Ok(Number::rounded(ty, low.real + share * (high.real - low.real)));
                    }
                    let (low, high) = (low.exact()?, high.exact()?);
                    integer(ty, high - 1)?;
                    integer(ty, low)?;
                    integer(ty, low + i128::from(bits) % (high - low))
                })
            }
            Self::Bytes(bytes) => room.check(bytes.len()).map(|()| bytes.to_vec()),
            Self::File(files, path) => {
                let bytes = npy::read(files, path, room)
                    .map_err(|cause| format!("{}: {cause}", path.display()))?;
                room.check(bytes.len()).map(|()| bytes)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_is_splitmix64() {
        let outputs = [0, 1].map(|index| random_bits(0, index));
        assert_eq!(outputs, [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }
}
