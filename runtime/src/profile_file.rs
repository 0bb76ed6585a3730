//! Device profiles as TOML files, and the ones that ship with refcl.

use refcl_builtins::capability::{Capabilities, Capability, Version};
use refcl_builtins::types::{FloatMode, Rounding};
use refcl_interp::MAX_LANES;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::de::{DeTable, ValueDeserializer};

use crate::Profile;

const FORMAT_VERSION: &str = "1";

/// A ballot has a bit for each of this many work-items.
const MAX_SUB_GROUP_SIZE: u64 = 128;

/// Each can become a sub-device.
const MAX_COMPUTE_UNITS: u64 = 4096;

const SHIPPED: [(&str, &str); 5] = [
    ("default", "version = 1"),
    ("wide32", include_str!("../profiles/wide32.toml")),
    ("wide64", include_str!("../profiles/wide64.toml")),
    ("minimum", include_str!("../profiles/minimum.toml")),
    ("embedded", include_str!("../profiles/embedded.toml")),
];

impl Profile {
    /// A profile that ships with refcl, or the one in a file if the name has a dot; or else what
    /// is wrong.
    pub fn named(name: &str) -> Result<Self, String> {
        match SHIPPED.iter().find(|shipped| shipped.0 == name) {
            Some((_, text)) => Self::from_toml(text),
            None if name.contains('.') => {
                let bytes = std::fs::read(name).map_err(|cause| cause.to_string())?;
                Self::from_toml(&String::from_utf8_lossy(&bytes))
            }
            None => Err(format!("expected {} or FILE.toml", SHIPPED.map(|it| it.0).join(", "))),
        }
    }

    fn from_toml(text: &str) -> Result<Self, String> {
        let at = |offset: usize, cause: &str| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            format!("line {line}: {cause}")
        };
        let located =
            |error: toml::de::Error| at(error.span().map_or(0, |it| it.start), error.message());
        let mut table = DeTable::parse(text).map_err(located)?;
        let version = table.get_mut().remove("version");
        let version = version.ok_or(format!("the file needs 'version = {FORMAT_VERSION}'"))?;
        if version.get_ref().as_integer().is_none_or(|it| it.as_str() != FORMAT_VERSION) {
            let cause =
                format!("this refcl reads only version {FORMAT_VERSION}, as a plain number");
            return Err(at(version.span().start, &cause));
        }
        let only = table.get_mut().remove("only").map(ValueDeserializer::from);
        let only = only.map(without_key::deserialize).transpose().map_err(located)?;
        let mut profile =
            Self::deserialize(toml::Deserializer::from(table.clone())).map_err(located)?;
        // Read as `without` is, the list gives all that it does not name.
        let unnamed = only.iter().flat_map(|others| others.iter());
        profile.capabilities = unnamed.fold(profile.capabilities, Capabilities::without);
        profile.capabilities = consistent(profile.capabilities, profile.version);
        profile.check().map_err(|(key, cause)| {
            let offset = table.get_ref().get(key).map_or(0, |value| value.span().start);
            at(offset, &format!("{key} {cause}"))
        })?;
        Ok(profile)
    }

    pub(crate) fn to_toml(&self) -> Result<String, toml::ser::Error> {
        Ok(format!("version = {FORMAT_VERSION}\n{}", toml::to_string(self)?))
    }

    /// Gives the key whose value no device can have, and why.
    fn check(&self) -> Result<(), (&'static str, String)> {
        let powers_of_two = [
            ("sub_group_size", self.sub_group_size),
            ("cache_line_bytes", self.cache_line_bytes),
            ("local_memory_banks", self.local_memory_banks),
        ];
        if let Some((key, _)) = powers_of_two.iter().find(|it| !it.1.is_power_of_two()) {
            return Err((key, "must be a power of two".into()));
        }
        let item_sizes =
            self.max_work_item_sizes.map(|it| ("max_work_item_sizes", it as u64, MAX_LANES as u64));
        let bounded = [
            ("compute_units", self.compute_units.into(), MAX_COMPUTE_UNITS),
            ("sub_group_size", self.sub_group_size.into(), MAX_SUB_GROUP_SIZE),
            ("local_memory_banks", self.local_memory_banks.into(), MAX_LANES as u64),
            ("max_work_group_size", self.max_work_group_size as u64, MAX_LANES as u64),
            ("max_allocation_bytes", self.max_allocation_bytes, self.global_memory_bytes),
        ];
        match bounded
            .iter()
            .chain(&item_sizes)
            .find(|(_, value, most)| !(1..=*most).contains(value))
        {
            Some((key, value, most)) => {
                Err((key, format!("must be from 1 to {most}, not {value}")))
            }
            None => Ok(()),
        }
    }
}

/// Drops every capability that the version, or the loss of another one, rules out.
fn consistent(mut set: Capabilities, version: Version) -> Capabilities {
    use Capability::*;
    let needs = |capability| -> &[Capability] {
        match capability {
            Fp64 | FeatureFp64 => &[Fp64, FeatureFp64],
            Int64BaseAtomics | Int64ExtendedAtomics => &[FeatureInt64, Int64BaseAtomics],
            Image3dWrites | FeatureImage3dWrites => {
                &[FeatureImages, Image3dWrites, FeatureImage3dWrites]
            }
            DepthImages | Image2dFromBuffer | FeatureReadWriteImages => &[FeatureImages],
            IntegerDotProduct | FeatureDotProduct4x8 | FeatureDotProduct4x8Packed => {
                &[IntegerDotProduct, FeatureDotProduct4x8Packed]
            }
            FeatureAtomicOrderSeqCst => &[FeatureAtomicOrderAcqRel],
            FeatureAtomicScopeAllDevices => &[FeatureAtomicScopeDevice],
            _ if capability.name().contains("_subgroup") => &[Subgroups, FeatureSubgroups],
            _ => &[],
        }
    };
    if version < Version::V3_0 {
        let later = [Subgroups, IntegerDotProduct].iter().chain(&refcl_frontend::FEATURES_FROM_2_0);
        set = later.fold(set, |set, &capability| set.without(capability));
    }
    loop {
        match set.iter().find(|&it| needs(it).iter().any(|&needed| !set.has(needed))) {
            Some(capability) => set = set.without(capability),
            None => return set,
        }
    }
}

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
        to.serialize_str(if *version < Version::V3_0 { "1.2" } else { "3.0" })
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Version, D::Error> {
        match String::deserialize(from).as_deref() {
            Ok("1.2") => Ok(Version::V1_2),
            Ok("3.0") => Ok(Version::V3_0),
            _ => Err(Error::custom("opencl must be \"1.2\" or \"3.0\", in quotes")),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shipped_profiles_survive_being_written() {
        assert_eq!(Profile::named("default"), Ok(Profile::default()));
        for (name, _) in SHIPPED {
            let profile = Profile::named(name).unwrap();
            assert_eq!(Profile::from_toml(&profile.to_toml().unwrap()), Ok(profile));
        }
    }

    #[test]
    fn a_feature_goes_with_what_it_needs() {
        let text = "\u{feff}version = 1\r\nwithout = ['cl_khr_fp64', '__opencl_c_subgroups']";
        let set = Profile::from_toml(text).unwrap().capabilities;
        assert!(!set.has(Capability::FeatureFp64) && !set.has(Capability::SubgroupBallot));
        assert!(set.has(Capability::Fp16));
    }

    #[test]
    fn a_mistake_names_its_line() {
        let problem = |line: &str| Profile::from_toml(&format!("version = 1\n{line}")).unwrap_err();
        assert_eq!(problem("sub_group_size = 48"), "line 2: sub_group_size must be a power of two");
        assert!(problem("compute_units = 0").starts_with("line 2: compute_units must be from 1"));
        assert!(problem("\nwarp = 32").starts_with("line 3: unknown field `warp`"));
        assert!(problem("[float]\nrounding = 'up'").starts_with("line 3: unknown variant `up`"));
        assert!(Profile::from_toml("version = 2").unwrap_err().contains("only version 1"));
    }
}
