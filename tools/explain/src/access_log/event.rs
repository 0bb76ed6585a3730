//! One line of a trace, as `docs/formats.md` describes it.

use refcl_builtins::image::Sampler;
use refcl_ir::Number;
use refcl_ir::text::word;
use serde::{Serialize, Serializer};

#[derive(Serialize)]
pub struct Event<'a> {
    pub item: u64,
    pub event: &'static str,
    #[serde(flatten)]
    pub details: Details<'a>,
    /// None for the kernel's own file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<&'a str>,
    pub line: u32,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Details<'a> {
    None {},
    Access(Place<'a>),
    Atomic {
        #[serde(flatten)]
        place: Place<'a>,
        op: &'a str,
        operands: Vec<Bits>,
        #[serde(skip_serializing_if = "Option::is_none")]
        old: Option<Bits>,
        new: Bits,
    },
    Image {
        name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        sampler: Option<SamplerKeys>,
        coordinate_type: &'static str,
        coordinates: Vec<Bits>,
        #[serde(skip_serializing_if = "Option::is_none")]
        level: Option<Bits>,
        colour_type: &'static str,
        colour: Vec<Bits>,
        #[serde(flatten)]
        stored: Option<Bytes>,
    },
    Operation {
        op: &'a str,
        operands: Vec<Bits>,
        result: Bits,
    },
}

#[derive(Serialize)]
pub struct Place<'a> {
    pub space: &'static str,
    pub name: &'a str,
    #[serde(flatten)]
    pub bytes: Bytes,
}

/// A stretch of an allocation.
#[derive(Serialize)]
pub struct Bytes {
    offset: u64,
    bytes: u64,
    /// In hexadecimal, in the order of the addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

impl Bytes {
    pub fn new(offset: u64, bytes: u64, data: Option<&[u8]>) -> Self {
        let data = data.map(|data| data.iter().map(|byte| format!("{byte:02x}")).collect());
        Self { offset, bytes, data }
    }
}

/// A number that is written in hexadecimal, as a waveform shows it.
#[derive(Clone, Copy)]
pub struct Bits(pub Number);

impl Serialize for Bits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.hexadecimal())
    }
}

/// In the words of a launch file.
#[derive(Serialize)]
pub struct SamplerKeys {
    normalized: bool,
    addressing: String,
    filter: String,
}

impl From<Sampler> for SamplerKeys {
    fn from(Sampler { normalized, addressing, filter, .. }: Sampler) -> Self {
        Self { normalized, addressing: word(&addressing), filter: word(&filter) }
    }
}
