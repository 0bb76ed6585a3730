//! A kernel with its launch, and what a run of it leaves.

use std::convert::Infallible;
use std::fmt::Write;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::modelled::model::{self, Meaning};
use crate::types::Type;

pub(crate) const WORD: usize = size_of::<u32>();

/// What every program starts with. A NaN's sign and payload are the device's choice.
pub(crate) const PRELUDE: &str = "#pragma OPENCL FP_CONTRACT OFF
uint float_bits(float x) { return isnan(x) ? 1 : as_uint(x); }
ulong double_bits(double x) { return isnan(x) ? 1 : as_ulong(x); }
";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Case {
    pub seed: u64,
    /// Whether it uses optional features of OpenCL 3.0.
    pub is_extended: bool,
    /// Whether its statements have meanings, from which its results follow.
    pub is_modelled: bool,
    pub(crate) code: Vec<Code>,
    pub(crate) global: Vec<usize>,
    pub(crate) local: Vec<usize>,
    pub(crate) offset: Vec<usize>,
    pub(crate) arguments: Vec<Argument>,
}

/// A statement or a definition. Whatever builds after one is deleted is still well defined.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Code {
    pub opening: String,
    pub body: Vec<Code>,
    pub closing: String,
    #[serde(skip)]
    pub meaning: Meaning,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Argument {
    Value(u32),
    Local {
        bytes: usize,
    },
    Buffer {
        element: Type,
        length: usize,
        is_written: bool,
    },
    Zeros {
        words: usize,
        is_compared: bool,
    },
    /// Random words that the kernel gets only in parts. It stands for no parameter.
    Pool {
        words: usize,
    },
    /// A sub-buffer of the argument at index `pool`.
    Part {
        pool: usize,
        start: usize,
        words: usize,
        is_written: bool,
    },
}

/// The components of each buffer that the kernel may write, with all NaNs made the same.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results(Vec<Vec<u64>>);

impl Code {
    pub fn line(opening: String) -> Self {
        Self { opening, ..Self::default() }
    }

    pub fn block(opening: String, body: Vec<Self>, closing: impl Into<String>) -> Self {
        Self { opening, body, closing: closing.into(), ..Self::default() }
    }

    fn write(&self, indent: usize, text: &mut String) {
        let lines = |part: &str, text: &mut String| {
            part.lines().for_each(|line| writeln!(text, "{:indent$}{line}", "").unwrap());
        };
        lines(&self.opening, text);
        self.body.iter().for_each(|code| code.write(indent + 4, text));
        lines(&self.closing, text);
    }
}

impl Case {
    pub fn name(&self) -> String {
        format!("{}{}", if self.is_modelled { 'm' } else { 'k' }, self.seed)
    }

    pub fn source(&self) -> String {
        format!("{PRELUDE}{}", self.definitions())
    }

    /// They share no name with those of another seed.
    pub(crate) fn definitions(&self) -> String {
        let mut text = String::new();
        self.code.iter().for_each(|code| code.write(0, &mut text));
        text
    }

    pub(crate) fn options(&self) -> String {
        let version = if self.is_extended { "3.0" } else { "1.2" };
        format!("-w -cl-fp32-correctly-rounded-divide-sqrt -cl-std=CL{version}")
    }

    /// The first bytes of each argument.
    pub(crate) fn contents(&self) -> Vec<Vec<u8>> {
        let mut random = Rng::with_seed(self.seed);
        let contents = self.arguments.iter().map(|argument| match *argument {
            Argument::Value(value) => value.to_le_bytes().into(),
            Argument::Local { .. } | Argument::Part { .. } => Vec::new(),
            Argument::Zeros { words, .. } => vec![0; WORD * words],
            Argument::Pool { words } => (0..WORD * words).map(|_| random.u8(..)).collect(),
            Argument::Buffer { element, length, .. } => {
                let mut bytes = vec![0; element.size() * length];
                for component in bytes.chunks_mut(element.component().size()) {
                    let bits = element.random_bits(&mut random).to_le_bytes();
                    component.copy_from_slice(&bits[..component.len()]);
                }
                bytes
            }
        });
        contents.collect()
    }

    /// `read` gives the last bytes of an argument.
    pub(crate) fn results<E>(
        &self,
        read: impl Fn(usize) -> Result<Vec<u8>, E>,
    ) -> Result<Results, E> {
        let buffers = self.arguments.iter().enumerate().map(|(index, argument)| match *argument {
            Argument::Buffer { element, is_written: true, .. } => {
                Ok(components(element, &read(index)?))
            }
            Argument::Zeros { is_compared: true, .. } | Argument::Pool { .. } => {
                Ok(components(Type::UINT, &read(index)?))
            }
            _ => Ok(Vec::new()),
        });
        buffers.collect::<Result<_, E>>().map(Results)
    }

    /// What it must leave, if that is known without running it.
    pub fn modelled_results(&self) -> Option<Results> {
        let contents = self.is_modelled.then(|| model::contents_after(self))?;
        self.results(|index| Ok::<_, Infallible>(contents[index].clone())).ok()
    }
}

fn components(element: Type, bytes: &[u8]) -> Vec<u64> {
    let elements = bytes.chunks(element.size());
    let parts = elements.flat_map(|it| it.chunks(element.component().size()).take(element.width));
    let value = |part: &[u8]| {
        let bits = part.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let is_nan = match element.bits {
            32 => f32::from_bits(bits as u32).is_nan(),
            _ => f64::from_bits(bits).is_nan(),
        };
        if element.is_float() && is_nan { u64::MAX } else { bits }
    };
    parts.map(value).collect()
}

impl Results {
    /// Says where they first differ.
    pub fn difference(&self, other: &Self) -> Option<String> {
        self.0.iter().zip(&other.0).enumerate().find_map(|(argument, (ours, theirs))| {
            let index = ours.iter().zip(theirs).position(|(a, b)| a != b)?;
            let (a, b) = (ours[index], theirs[index]);
            Some(format!("component {index} of argument {argument} is {b:#x}, not {a:#x}"))
        })
    }
}
