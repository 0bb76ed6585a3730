//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

mod warnings;
mod words;

use std::path::PathBuf;

use refcl_builtins::capability::{Capability, Dialect, Version};

pub use self::warnings::Warnings;
pub use self::words::{join_options, options_of_version_1};
use crate::Target;

/// Features that OpenCL C 1.x has no words for, whatever the device can do.
pub const FEATURES_FROM_2_0: [Capability; 10] = [
    Capability::FeatureDeviceEnqueue,
    Capability::FeaturePipes,
    Capability::FeatureGenericAddressSpace,
    Capability::FeatureProgramScopeGlobals,
    Capability::FeatureReadWriteImages,
    Capability::FeatureAtomicOrderAcqRel,
    Capability::FeatureAtomicOrderSeqCst,
    Capability::FeatureAtomicScopeDevice,
    Capability::FeatureAtomicScopeAllDevices,
    Capability::FeatureWorkGroupCollectives,
];

/// Options that have nothing to change. Each asks for what refcl does
/// anyway, or tunes an optimiser, and refcl's keeps every bit at any level.
const IGNORED: &[&str] = &[
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-no-subgroup-ifp",
    "-fno-builtin",
    "-fno-strict-aliasing",
    "-fno-unroll-loops",
    "-funroll-loops",
    "-g",
    "-O",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-O4",
    "-O5",
    "-Os",
];
/// These tune other vendors' compilers.
const IGNORED_PREFIXES: &[&str] = &["-cl-nv-", "-cl-intel-", "-cl-arm-", "-fno-bin-"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// As they were given.
    pub text: String,
    /// `-create-library`
    pub create_library: bool,
    /// `-enable-link-options`
    pub enable_link_options: bool,
    /// `-cl-kernel-arg-info`
    pub kernel_arg_info: bool,
    /// `-cl-uniform-work-group-size`, or its opposite from Arm. None leaves it to the language.
    pub uniform_groups: Option<bool>,
    /// `-ffp-contract=`. None leaves it to the device.
    pub contract: Option<bool>,
    /// `-cl-denorms-are-zero`
    pub denorms_are_zero: bool,
    /// `-cl-single-precision-constant`
    pub single_precision_constant: bool,
    /// `-cl-fast-relaxed-math`
    pub fast_relaxed_math: bool,
    /// `-ffast-math`, which `-cl-fast-relaxed-math` implies.
    pub fast_math: bool,
    /// `-cl-finite-math-only`, which both of those imply.
    pub finite_math_only: bool,
    /// `-cl-unsafe-math-optimizations`. This and the next three change only what is legal on
    /// other devices.
    pub unsafe_math: bool,
    /// `-cl-mad-enable`
    pub mad_enable: bool,
    /// `-cl-no-signed-zeros`
    pub no_signed_zeros: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`
    pub rounded_divide_sqrt: bool,
    /// `-cl-std=`
    pub standard: Option<Version>,
    pub warnings: Warnings,
    /// `-D` and `-U`, in order.
    pub macros: Vec<MacroOption>,
    /// `-I`, in order.
    pub include_folders: Vec<PathBuf>,
    /// Whether `#include` is kept from the disk. No option's text sets this.
    pub embedded_headers_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// `head` is the name, with the parameters if there are any.
    Define {
        head: String,
        body: String,
    },
    Undefine {
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionsError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("unknown option '{0}'; only double quotes keep words together")]
    SingleQuoted(String),
    #[error("option '{0}' needs a value")]
    MissingValue(String),
    #[error("\"{0}\" is not the name of a macro")]
    MacroName(String),
    #[error("the options end inside quotes")]
    UnclosedQuote,
    #[error("unknown language version '{0}'; use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")]
    UnknownStandard(String),
    #[error("-cl-std asks for a later OpenCL C than the device has")]
    UnsupportedStandard,
    #[error("option '-enable-link-options' needs '-create-library'")]
    LinkOptionsWithoutLibrary,
    #[error("option '-create-library' is only for linking")]
    LibraryWithoutLinking,
}

impl Options {
    /// The options of a build or a compilation.
    pub fn parse(text: &str) -> Result<Self, OptionsError> {
        let options = Self::parse_for_linking(text)?;
        if options.create_library { Err(OptionsError::LibraryWithoutLinking) } else { Ok(options) }
    }

    /// Takes the compiler's options too, since many programs give both steps the same text.
    pub fn parse_for_linking(text: &str) -> Result<Self, OptionsError> {
        let mut options = Self { text: text.into(), ..Self::default() };
        let mut words = words::split(text)?.into_iter();
        while let Some(word) = words.next() {
            let Some((flag @ ("-D" | "-U" | "-I"), attached)) = word.split_at_checked(2) else {
                options.set_flag(&word)?;
                continue;
            };
            let value = match attached {
                "" => words.next().ok_or_else(|| OptionsError::MissingValue(flag.into()))?,
                _ => attached.to_owned(),
            };
            if flag == "-I" {
                options.include_folders.push(value.into());
            } else if !value.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') {
                return Err(OptionsError::MacroName(value));
            } else if flag == "-U" {
                options.macros.push(MacroOption::Undefine { name: value });
            } else {
                let (head, body) = value.split_once('=').unwrap_or((&value, "1"));
                options.macros.push(MacroOption::Define { head: head.into(), body: body.into() });
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionsError::LinkOptionsWithoutLibrary);
        }
        Ok(options)
    }

    fn set_flag(&mut self, flag: &str) -> Result<(), OptionsError> {
        match flag {
            "-create-library" => self.create_library = true,
            "-enable-link-options" => self.enable_link_options = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-cl-uniform-work-group-size" => self.uniform_groups = Some(true),
            "-cl-arm-non-uniform-work-group-size" => self.uniform_groups = Some(false),
            "-ffp-contract=off" => self.contract = Some(false),
            "-ffp-contract=on" | "-ffp-contract=fast" => self.contract = Some(true),
            "-cl-denorms-are-zero" => self.denorms_are_zero = true,
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-fast-relaxed-math" => {
                (self.fast_relaxed_math, self.fast_math, self.finite_math_only) = (true, true, true)
            }
            "-ffast-math" => (self.fast_math, self.finite_math_only) = (true, true),
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-unsafe-math-optimizations" => self.unsafe_math = true,
            "-cl-mad-enable" => self.mad_enable = true,
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => self.no_signed_zeros = true,
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.rounded_divide_sqrt = true,
            _ if self.warnings.obey(flag) => {}
            _ if IGNORED.contains(&flag) => {}
            _ if IGNORED_PREFIXES.iter().any(|prefix| flag.starts_with(prefix)) => {}
            _ => match flag.strip_prefix("-cl-std=") {
                Some(name) => self.standard = Some(standard_named(name)?),
                None if self.text.contains('\'') && !flag.starts_with('-') => {
                    return Err(OptionsError::SingleQuoted(flag.into()));
                }
                None => return Err(OptionsError::Unknown(flag.into())),
            },
        }
        Ok(())
    }

    /// The language that these options select on `target`.
    pub fn dialect(&self, target: &Target) -> Result<Dialect, OptionsError> {
        let version = self.standard.unwrap_or(target.version.min(Version::V1_2));
        if version > target.version {
            return Err(OptionsError::UnsupportedStandard);
        }
        let mut capabilities = target.capabilities;
        if version < Version::V2_0 {
            capabilities =
                FEATURES_FROM_2_0.into_iter().fold(capabilities, |set, it| set.without(it));
        }
        Ok(Dialect { version, capabilities })
    }
}

fn standard_named(name: &str) -> Result<Version, OptionsError> {
    match name.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" => Ok(Version::V1_0),
        "CL1.1" => Ok(Version::V1_1),
        "CL1.2" => Ok(Version::V1_2),
        "CL2.0" => Ok(Version::V2_0),
        "CL3.0" => Ok(Version::V3_0),
        "CL3.1" => Ok(Version::V3_1),
        _ => Err(OptionsError::UnknownStandard(name.into())),
    }
}
