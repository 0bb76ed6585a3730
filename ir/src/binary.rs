//! The stored form of a module: eight magic bytes, the format's version and the payload's CRC-32
//! as little-endian 32-bit numbers, then the payload.
//!
//! The payload is MessagePack with the names of fields and variants. A later release can so add
//! variants, or fields with defaults, and still open older files under the same version.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::inline::compact;
use crate::{Function, Module, Op, VerifyError, verify};

const MAGIC: [u8; 8] = *b"\x7frefclIR";
const FORMAT_VERSION: u32 = 1;
/// Well above the nesting of the module's types, none of which is recursive.
const MAX_NESTING: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("this is not a refcl program binary")]
    Foreign,
    #[error("the binary has format version {0}, and this refcl reads version {FORMAT_VERSION}")]
    Version(u32),
    #[error("the binary is damaged or cut short: its checksum does not match")]
    Checksum,
    #[error("the binary cannot be decoded, and may come from a newer refcl: {0}")]
    Malformed(String),
    #[error("the binary holds {0}")]
    Invalid(#[from] VerifyError),
}

/// Every `#line` makes a file that shares its text with others, so texts are stored apart, once.
#[derive(Serialize, Deserialize)]
struct Payload {
    module: Module,
    texts: Vec<Arc<str>>,
    text_of_each_file: Vec<usize>,
}

/// The mode of `float` comes first, and is all that the oldest files have.
pub(crate) mod stored_modes {
    use refcl_builtins::types::{FloatMode, FloatModes, Rounding};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Stored {
        rounding: Rounding,
        flush_subnormals: bool,
        #[serde(default)]
        half_and_double: Option<(FloatMode, FloatMode)>,
    }

    pub fn serialize<S: Serializer>(modes: &FloatModes, to: S) -> Result<S::Ok, S::Error> {
        let FloatModes { half, float: FloatMode { rounding, flush_subnormals }, double } = *modes;
        Stored { rounding, flush_subnormals, half_and_double: Some((half, double)) }.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<FloatModes, D::Error> {
        let Stored { rounding, flush_subnormals, half_and_double } = Stored::deserialize(from)?;
        let float = FloatMode { rounding, flush_subnormals };
        Ok(half_and_double.map_or(float.into(), |(half, double)| FloatModes {
            half,
            float,
            double,
        }))
    }
}

impl Module {
    pub fn to_bytes(&self) -> Vec<u8> {
        let stored = |function: &Function| {
            let mut function = function.clone();
            function.drop_remarks();
            compact(&function)
        };
        let mut module = Self {
            functions: self.functions.values().map(stored).collect(),
            globals: self.globals.clone(),
            source: self.source.clone(),
            float_mode: self.float_mode,
        };
        let mut texts = Vec::new();
        let mut indices = FxHashMap::default();
        let text_of_each_file = (module.source.files.values_mut())
            .map(|file| {
                let text = std::mem::take(&mut file.text);
                *indices.entry(Arc::as_ptr(&text)).or_insert_with(|| {
                    texts.push(text);
                    texts.len() - 1
                })
            })
            .collect();
        let payload = rmp_serde::to_vec_named(&Payload { module, texts, text_of_each_file })
            .expect("MessagePack can hold every part of a module");
        let checksum = crc32fast::hash(&payload);
        [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &checksum.to_le_bytes(), &payload].concat()
    }

    /// Takes any bytes. The module that it gives is verified.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BinaryError> {
        let rest = bytes.strip_prefix(&MAGIC).ok_or(BinaryError::Foreign)?;
        let (version, rest) = split_number(rest)?;
        if version != FORMAT_VERSION {
            return Err(BinaryError::Version(version));
        }
        let (checksum, payload) = split_number(rest)?;
        if checksum != crc32fast::hash(payload) {
            return Err(BinaryError::Checksum);
        }

        // A dry run proves that every length has its data, before any memory is reserved for it.
        decode::<IgnoredAny>(payload)?;
        let Payload { mut module, texts, text_of_each_file } = decode(payload)?;
        for (file, index) in module.source.files.values_mut().zip(text_of_each_file) {
            let missing = || BinaryError::Malformed("a source text is missing".into());
            file.text = texts.get(index).ok_or_else(missing)?.clone();
        }

        verify(&module)?;
        let mut insts = module.functions.values().flat_map(|function| function.insts.values());
        if insts.any(|inst| matches!(inst.op, Op::Probe(_) | Op::Remark(_))) {
            return Err(VerifyError::new("a stored program has a probe or a remark").into());
        }
        Ok(module)
    }
}

fn split_number(bytes: &[u8]) -> Result<(u32, &[u8]), BinaryError> {
    let (number, rest) = bytes.split_first_chunk().ok_or(BinaryError::Checksum)?;
    Ok((u32::from_le_bytes(*number), rest))
}

fn decode<T: DeserializeOwned>(payload: &[u8]) -> Result<T, BinaryError> {
    let mut decoder = rmp_serde::Deserializer::from_read_ref(payload);
    decoder.set_max_depth(MAX_NESTING);
    T::deserialize(&mut decoder).map_err(|error| BinaryError::Malformed(error.to_string()))
}
