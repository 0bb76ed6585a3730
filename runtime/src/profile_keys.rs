//! How a profile's file writes the values that have a form of their own there.

use std::collections::BTreeMap;

use refcl_builtins::capability::{Capabilities, Capability, Version};
use refcl_builtins::types::{FloatMode, Rounding};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
#[serde(remote = "FloatMode", deny_unknown_fields)]
pub(crate) struct FloatKeys {
    #[serde(default, with = "RoundingKey")]
    rounding: Rounding,
    #[serde(default)]
    flush_subnormals: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rounding", rename_all = "snake_case")]
enum RoundingKey {
    NearestEven,
    TowardZero,
    TowardPositive,
    TowardNegative,
}

pub(crate) mod opencl_key {
    use super::*;

    pub fn serialize<S: Serializer>(version: &Version, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(match version {
            Version::V3_1 => "3.1",
            Version::V3_0 => "3.0",
            _ => "1.2",
        })
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Version, D::Error> {
        match String::deserialize(from).as_deref() {
            Ok("1.2") => Ok(Version::V1_2),
            Ok("3.0") => Ok(Version::V3_0),
            Ok("3.1") => Ok(Version::V3_1),
            _ => Err(Error::custom("opencl must be \"1.2\", \"3.0\" or \"3.1\", in quotes")),
        }
    }
}

/// A file lists what its device lacks, so that it stays short.
pub(crate) mod without_key {
    use super::*;

    pub fn serialize<S: Serializer>(set: &Capabilities, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(Capabilities::ALL.iter().filter(|&it| !set.has(it)).map(Capability::name))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Capabilities, D::Error> {
        Vec::<String>::deserialize(from)?.iter().try_fold(Capabilities::ALL, |set, name| {
            let unknown = || Error::custom(format!("refcl has no extension or feature '{name}'"));
            Ok(set.without(Capability::named(name).ok_or_else(unknown)?))
        })
    }
}

pub(crate) mod optional_rounding_key {
    use super::*;

    pub fn serialize<S: Serializer>(rounding: &Option<Rounding>, to: S) -> Result<S::Ok, S::Error> {
        match rounding {
            Some(rounding) => RoundingKey::serialize(rounding, to),
            None => to.serialize_none(),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Rounding>, D::Error> {
        RoundingKey::deserialize(from).map(Some)
    }
}

/// A plain number is short for a bound in ULPs alone.
pub(crate) mod native_key {
    use super::*;
    use crate::NativeBound;

    type Bounds = BTreeMap<String, NativeBound>;

    const FUNCTIONS: [&str; 14] = [
        "cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "recip", "rsqrt",
        "sin", "sqrt", "tan",
    ];

    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Function(String);

    impl<'de> Deserialize<'de> for Function {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            match String::deserialize(from)? {
                name if FUNCTIONS.contains(&&*name) => Ok(Self(name)),
                name => Err(Error::unknown_field(&name, &FUNCTIONS)),
            }
        }
    }

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a number of ULPs, or { ulps = N, absolute = X }")]
    enum Written {
        Ulps(f64),
        Table(NativeBound),
    }

    pub fn serialize<S: Serializer>(bounds: &Bounds, to: S) -> Result<S::Ok, S::Error> {
        bounds.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Bounds, D::Error> {
        let bound = |(Function(name), written)| match written {
            Written::Ulps(ulps) => (name, NativeBound { ulps, absolute: 0.0 }),
            Written::Table(bound) => (name, bound),
        };
        Ok(BTreeMap::<Function, Written>::deserialize(from)?.into_iter().map(bound).collect())
    }
}
