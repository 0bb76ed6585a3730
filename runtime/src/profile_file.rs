//! Device profiles as TOML files, and the ones that ship with refcl.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use refcl_builtins::capability::{Capabilities, Capability, Version};
use refcl_interp::MAX_LANES;
use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::Profile;
use crate::profile_keys::without_key;

/// The latest comes last. Version 2 added keys, and lets a device be of OpenCL 3.1 by default.
const FORMAT_VERSIONS: [&str; 2] = ["1", "2"];
pub const FORMAT_VERSION: &str = FORMAT_VERSIONS[FORMAT_VERSIONS.len() - 1];

pub const MAX_WORK_GROUP_SIZE: u64 = MAX_LANES as u64;

/// A ballot has a bit for each of this many work-items.
pub const MAX_SUB_GROUP_SIZE: u64 = refcl_builtins::collective::MAX_SUB_GROUP_SIZE as u64;

/// Each can become a sub-device.
pub const MAX_COMPUTE_UNITS: u64 = 4096;

pub const MAX_ALIGNMENT: u64 = 1 << 16;
const MAX_BANKS: u64 = 1024;
/// A weight is a `float`.
const MAX_FILTER_BITS: u64 = f32::MANTISSA_DIGITS as u64;

const SHIPPED: [(&str, &str); 6] = [
    ("default", "version = 2"),
    ("opencl30", "version = 2\nopencl = '3.0'"),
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
            Some((_, text)) => Self::from_toml(text, Path::new("")),
            None if name.contains('.') => {
                let bytes = std::fs::read(name).map_err(|cause| cause.to_string())?;
                let folder = Path::new(name).parent().unwrap_or(Path::new(""));
                Self::from_toml(&String::from_utf8_lossy(&bytes), folder)
            }
            None => Err(format!("expected {} or FILE.toml", SHIPPED.map(|it| it.0).join(", "))),
        }
    }

    /// The path of a prelude starts from `folder`.
    #[doc(hidden)]
    pub fn from_toml(text: &str, folder: &Path) -> Result<Self, String> {
        let at = |offset: usize, cause: &str| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            format!("line {line}: {cause}")
        };
        let located =
            |error: toml::de::Error| at(error.span().map_or(0, |it| it.start), error.message());
        let mut table = DeTable::parse(text).map_err(located)?;
        let version = table.get_mut().remove("version");
        let version = version.ok_or(format!("the file needs 'version = {FORMAT_VERSION}'"))?;
        if version.get_ref().as_integer().is_none_or(|it| !FORMAT_VERSIONS.contains(&it.as_str())) {
            let cause =
                format!("this refcl reads only versions 1 to {FORMAT_VERSION}, as plain numbers");
            return Err(at(version.span().start, &cause));
        }
        let is_first_format = version.get_ref().as_integer().is_some_and(|it| it.as_str() == "1");
        let only = table.get_mut().remove("only").map(ValueDeserializer::from);
        let only = only.map(without_key::deserialize).transpose().map_err(located)?;
        let names_file = table.get_ref().get("prelude").is_some_and(|it| it.get_ref().is_table());
        let prelude_file = names_file.then(|| table.get_mut().remove("prelude")).flatten();
        let mut profile =
            Self::deserialize(toml::Deserializer::from(table.clone())).map_err(located)?;
        if let Some(value) = prelude_file {
            let offset = value.span().start;
            let file = PreludeFile::deserialize(ValueDeserializer::from(value)).map_err(located)?;
            profile.prelude = Some(file.read(folder).map_err(|cause| at(offset, &cause))?);
        }
        // Read as `without` is, the list gives all that it does not name.
        let unnamed = only.iter().flat_map(|others| others.iter());
        profile.capabilities = unnamed.fold(profile.capabilities, Capabilities::without);
        profile.capabilities = consistent(profile.capabilities, profile.version);
        let is_older = is_first_format || profile.lack_for_3_1().is_some();
        if is_older && !table.get_ref().contains_key("opencl") {
            profile.version = Version::V3_0;
        }
        profile.check().map_err(|(key, cause)| {
            at(offset_of(table.get_ref(), &key).unwrap_or(0), &format!("{key} {cause}"))
        })?;
        Ok(profile)
    }

    /// The text needs no other file.
    #[doc(hidden)]
    pub fn to_toml(&self) -> Result<String, toml::ser::Error> {
        Ok(format!("version = {FORMAT_VERSION}\n{}", toml::to_string(self)?))
    }

    fn lack_for_3_1(&self) -> Option<Capability> {
        Capability::REQUIRED_BY_3_1.iter().copied().find(|&it| !self.capabilities.has(it))
    }

    /// Gives the key whose value no device can have, and why.
    fn check(&self) -> Result<(), (String, String)> {
        if let Some(lack) = self.lack_for_3_1().filter(|_| self.version >= Version::V3_1) {
            return Err(("opencl".into(), format!("cannot be 3.1 without {}", lack.name())));
        }
        let powers_of_two = [
            ("sub_group_size", self.sub_group_size),
            ("cache_line_bytes", self.cache_line_bytes),
            ("local_memory_banks", self.local_memory_banks),
        ];
        let alignments = [
            ("base_alignment_bytes", self.base_alignment_bytes),
            ("images.pitch_alignment", self.images.pitch_alignment),
            ("images.base_alignment", self.images.base_alignment),
        ];
        let mut powers_of_two = powers_of_two.into_iter().chain(alignments);
        if let Some((key, _)) = powers_of_two.find(|it| !it.1.is_power_of_two()) {
            return Err((key.into(), "must be a power of two".into()));
        }
        for (name, bound) in &self.native {
            if ![bound.ulps, bound.absolute].iter().all(|it| (0.0..f64::INFINITY).contains(it)) {
                return Err((format!("native.{name}"), "must be finite and not negative".into()));
            }
        }
        let item_sizes = self
            .max_work_item_sizes
            .map(|it| ("max_work_item_sizes", it as u64, MAX_WORK_GROUP_SIZE));
        let bounded = [
            ("compute_units", self.compute_units.into(), MAX_COMPUTE_UNITS),
            ("sub_group_size", self.sub_group_size.into(), MAX_SUB_GROUP_SIZE),
            ("local_memory_banks", self.local_memory_banks.into(), MAX_BANKS),
            ("max_work_group_size", self.max_work_group_size as u64, MAX_WORK_GROUP_SIZE),
            ("max_allocation_bytes", self.max_allocation_bytes, self.global_memory_bytes),
            ("images.filter_bits", self.images.filter_bits.map_or(1, u64::from), MAX_FILTER_BITS),
        ];
        match bounded
            .into_iter()
            .chain(item_sizes)
            .chain(alignments.map(|(key, value)| (key, value.into(), MAX_ALIGNMENT)))
            .find(|(_, value, most)| !(1..=*most).contains(value))
        {
            Some((key, value, most)) => {
                Err((key.into(), format!("must be from 1 to {most}, not {value}")))
            }
            None => Ok(()),
        }
    }
}

/// `prelude = { file = "builtins.cl" }`
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PreludeFile {
    file: PathBuf,
}

impl PreludeFile {
    fn read(&self, folder: &Path) -> Result<Arc<str>, String> {
        let path = folder.join(&self.file);
        // Only a plain file: reading a pipe or a device might never end.
        let bytes = match path.exists() && !path.is_file() {
            true => Err(std::io::Error::other("it is not a plain file")),
            false => std::fs::read(&path),
        };
        let bytes = bytes
            .map_err(|cause| format!("cannot read the prelude {}: {cause}", path.display()))?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }
}

/// Where the value of a key such as `images.layers` starts.
fn offset_of(table: &DeTable, key: &str) -> Option<usize> {
    match key.split_once('.') {
        Some((outer, rest)) => offset_of(DeValue::as_table(table.get(outer)?.get_ref())?, rest),
        None => Some(table.get(key)?.span().start),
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
            ImageRequirements | SrgbImageWrites => &[FeatureImages],
            ImageFromBuffer => &[ImageRequirements, Image2dFromBuffer],
            MipmapImage => &[FeatureImages],
            MipmapImageWrites => &[MipmapImage],
            RawImages | FeatureRawImages => &[FeatureImages, RawImages, FeatureRawImages],
            FeatureDeviceClock | FeatureWorkGroupClock => &[KernelClock],
            FeatureSubGroupClock => &[KernelClock, Subgroups, FeatureSubgroups],
            NamedBarrier => &[IlProgram, Subgroups, FeatureSubgroups],
            FeaturePipes => &[FeatureGenericAddressSpace],
            FeatureDeviceEnqueue => &[FeatureGenericAddressSpace, FeatureProgramScopeGlobals],
            MutableDispatch => &[CommandBuffer],
            IntegerDotProduct | FeatureDotProduct4x8 | FeatureDotProduct4x8Packed => {
                &[IntegerDotProduct, FeatureDotProduct4x8Packed]
            }
            FeatureAtomicOrderSeqCst => &[FeatureAtomicOrderAcqRel],
            FeatureAtomicScopeAllDevices => &[FeatureAtomicScopeDevice],
            SpirvQueries | SpirvDebugInfo | SpirvLinkOnce | SpirvWrapDecorations | ExpectAssume => {
                &[IlProgram]
            }
            WorkGroupUniformArithmetic => &[FeatureWorkGroupCollectives],
            FeatureFloatGlobalAtomicAdd | FeatureFloatLocalAtomicAdd => {
                &[FloatAtomics, FeatureFloatGlobalAtomicAdd, FeatureFloatLocalAtomicAdd]
            }
            FeatureFloatGlobalAtomicMinMax | FeatureFloatLocalAtomicMinMax => {
                &[FloatAtomics, FeatureFloatGlobalAtomicMinMax, FeatureFloatLocalAtomicMinMax]
            }
            FeatureDoubleGlobalAtomicAdd | FeatureDoubleLocalAtomicAdd => &[
                FloatAtomics,
                Fp64,
                Int64BaseAtomics,
                FeatureDoubleGlobalAtomicAdd,
                FeatureDoubleLocalAtomicAdd,
            ],
            FeatureDoubleGlobalAtomicMinMax | FeatureDoubleLocalAtomicMinMax => &[
                FloatAtomics,
                Fp64,
                Int64BaseAtomics,
                FeatureDoubleGlobalAtomicMinMax,
                FeatureDoubleLocalAtomicMinMax,
            ],
            _ if capability.name().contains("_subgroup") => &[Subgroups, FeatureSubgroups],
            _ => &[],
        }
    };
    if version < Version::V3_0 {
        let later = [
            Subgroups,
            IntegerDotProduct,
            FloatAtomics,
            BufferDeviceAddress,
            UnifiedSharedMemory,
            ImageRequirements,
        ];
        let later = later.iter().chain(&refcl_frontend::FEATURES_FROM_2_0);
        set = later.fold(set, |set, &capability| set.without(capability));
    }
    loop {
        match set.iter().find(|&it| needs(it).iter().any(|&needed| !set.has(needed))) {
            Some(capability) => set = set.without(capability),
            None => return set,
        }
    }
}

#[cfg(test)]
mod tests {
    use refcl_builtins::types::{Rounding, ScalarType};

    use super::*;
    use crate::NativeBound;

    fn read(text: &str) -> Result<Profile, String> {
        Profile::from_toml(text, Path::new("no such folder"))
    }

    #[test]
    fn the_keys_of_version_2_survive_being_written() {
        let text = "version = 2
            vendor = 'Société'
            prelude = \"#define A '\\\\n'\\r\\n\"
            float = { rounding = 'toward_zero', flush_subnormals = true }
            half = { flush_subnormals = true, contract = true }
            double.rounding = 'nearest_even'
            images.filter_bits = 8
            native = { exp = 2, divide = 2.5, sin = { ulps = 2, absolute = 1e-6 } }";
        let profile = read(text).unwrap();
        assert_eq!(profile.arithmetic(ScalarType::F16), (Rounding::TowardZero, true));
        assert_eq!(profile.arithmetic(ScalarType::F64), (Rounding::NearestEven, false));
        assert!(profile.contracts(ScalarType::F16) && !profile.contracts(ScalarType::F64));
        let bound = |ulps, absolute| Some(NativeBound { ulps, absolute });
        let bounds = ["exp", "divide", "sin", "cos"].map(|name| profile.native_bound(name));
        assert_eq!(bounds, [bound(2.0, 0.0), bound(2.5, 0.0), bound(2.0, 1e-6), None]);
        assert_eq!(profile.images.filter_bits, Some(8));
        assert_eq!(read(&profile.to_toml().unwrap()), Ok(profile));
    }

    #[test]
    fn shipped_profiles_survive_being_written() {
        assert_eq!(Profile::named("default"), Ok(Profile::default()));
        for (name, _) in SHIPPED {
            let profile = Profile::named(name).unwrap();
            assert_eq!(read(&profile.to_toml().unwrap()), Ok(profile));
        }
    }

    #[test]
    fn a_feature_goes_with_what_it_needs() {
        let text = "\u{feff}version = 1\r\nwithout = ['cl_khr_fp64', '__opencl_c_subgroups']";
        let set = read(text).unwrap().capabilities;
        assert!(!set.has(Capability::FeatureFp64) && !set.has(Capability::SubgroupBallot));
        assert!(set.has(Capability::Fp16));
    }

    #[test]
    fn a_device_is_of_opencl_3_1_unless_its_file_is_older_or_it_lacks_something() {
        let version = |text| read(text).map(|it| it.version);
        assert_eq!(version("version = 2\nwithout = ['cl_khr_fp16']"), Ok(Version::V3_1));
        assert_eq!(version("version = 1"), Ok(Version::V3_0));
        assert_eq!(version("version = 2\nwithout = ['cl_khr_subgroups']"), Ok(Version::V3_0));
        assert_eq!(
            version("version = 2\nopencl = '3.1'\nwithout = ['cl_khr_device_uuid']"),
            Err("line 2: opencl cannot be 3.1 without cl_khr_device_uuid".into())
        );
    }

    #[test]
    fn a_mistake_names_its_line() {
        let problem = |line: &str| read(&format!("version = 1\n{line}")).unwrap_err();
        assert_eq!(problem("sub_group_size = 48"), "line 2: sub_group_size must be a power of two");
        assert!(problem("compute_units = 0").starts_with("line 2: compute_units must be from 1"));
        assert!(problem("\nwarp = 32").starts_with("line 3: unknown field `warp`"));
        assert!(problem("[float]\nrounding = 'up'").starts_with("line 3: unknown variant `up`"));
        assert!(read("version = 3").unwrap_err().contains("only versions 1 to 2"));
        for (lines, start) in [
            ("[native]\nsinh = 2", "line 3: unknown field `sinh`"),
            ("[native]\nexp = 'two'", "line 3: expected a number of ULPs"),
            ("[native]\nexp = 1\nsin = { absolute = nan }", "line 4: native.sin must be finite"),
            ("[images]\npitch_alignment = 3", "line 3: images.pitch_alignment must be a power"),
            ("[images]\nfilter_bits = 0", "line 3: images.filter_bits must be from 1 to 24"),
            ("base_alignment_bytes = 0x80000000", "line 2: base_alignment_bytes must be from 1"),
            ("prelude.file = 'x.cl'", "line 2: cannot read the prelude no such folder/x.cl"),
            ("prelude = { file = '/' }", "line 2: cannot read the prelude /: it is not a plain"),
        ] {
            assert!(problem(lines).starts_with(start), "{}", problem(lines));
        }
    }
}
