//! What one device may do with one program: from its profile, its own answers and the build options.

use refcl::{Profile, Program, Version};
use refcl_builtins::bounds::{self, Grade, HALF_GRADE_ULPS, ROUNDED};
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::{Rounding, ScalarType};
use refcl_frontend::Options;
use smallvec::{SmallVec, smallvec};

/// What a device says of itself, which it is allowed even where the profile says otherwise.
#[derive(Clone, Debug, Default)]
pub struct DeviceTraits {
    pub embedded: bool,
    /// The types in which it may flush subnormals.
    pub flushing: Vec<ScalarType>,
    /// Those in which it rounds toward zero.
    pub truncating: Vec<ScalarType>,
    pub sub_group_size: Option<u32>,
    /// Whether a kernel that requires a sub-group size gets that one instead.
    pub obeys_required_sub_group_size: bool,
}

/// How far an operation may miss its exact result: by either of the two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub ulps: f64,
    pub absolute: f64,
    /// If not, nothing bounds it. A result within the bound is then legal, and any other is not decided.
    pub is_promised: bool,
}

impl Bound {
    pub const fn of_ulps(ulps: f64) -> Self {
        Self { ulps, absolute: 0.0, is_promised: true }
    }
}

pub struct Allowance {
    pub profile: Profile,
    pub device: DeviceTraits,
    pub embedded: bool,
    /// Also allows a compiler to reorder arithmetic.
    pub unsafe_math: bool,
    /// Whatever `FP_CONTRACT` says.
    pub always_contracts: bool,
    pub no_signed_zeros: bool,
    pub finite_only: bool,
    /// Whether the launch uses a value that the specification leaves to the device.
    pub device_chooses: bool,
    /// Before OpenCL C 2.0, the specification bounds no function under `unsafe_math`.
    has_relaxed_bounds: bool,
    denorms_are_zero: bool,
    rounded_divide_sqrt: bool,
}

impl Allowance {
    /// What any unit's options allow holds for the whole program.
    pub fn new(program: &Program, device: &DeviceTraits, device_chooses: bool) -> Self {
        let profile = program.device().profile().clone();
        let units = program.module().source.units.iter();
        let options: Vec<_> = units.filter_map(|unit| Options::parse(&unit.options).ok()).collect();
        let any = |has: fn(&Options) -> bool| options.iter().any(has);
        let modules = program.module().source.units.iter().flat_map(|unit| &unit.intermediate);
        let modes = Vec::from_iter(modules.map(|module| refcl_spirv::fast_math(&module.bytes)));
        let unsafe_math =
            any(|it| it.unsafe_math || it.fast_math) || modes.iter().any(|it| it.is_unsafe);
        Self {
            embedded: profile.embedded || device.embedded,
            profile,
            device: device.clone(),
            unsafe_math,
            device_chooses,
            always_contracts: unsafe_math || any(|it| it.mad_enable || it.contract == Some(true)),
            no_signed_zeros: unsafe_math
                || any(|it| it.no_signed_zeros)
                || modes.iter().any(|it| it.no_signed_zeros),
            finite_only: any(|it| it.finite_math_only) || modes.iter().any(|it| it.finite_only),
            has_relaxed_bounds: !any(|it| it.standard < Some(Version::V2_0)),
            denorms_are_zero: unsafe_math || any(|it| it.denorms_are_zero),
            rounded_divide_sqrt: !unsafe_math && !any(|it| !it.rounded_divide_sqrt),
        }
    }

    pub fn flushes(&self, ty: ScalarType) -> bool {
        self.profile.arithmetic(ty).1 || self.device.flushing.contains(&ty) || self.denorms_are_zero
    }

    /// The ways in which basic arithmetic may round.
    pub fn roundings(&self, ty: ScalarType) -> SmallVec<[Rounding; 3]> {
        let mut roundings = smallvec![self.profile.arithmetic(ty).0];
        if self.device.truncating.contains(&ty) && roundings[0] != Rounding::TowardZero {
            roundings.push(Rounding::TowardZero);
        }
        roundings
    }

    /// Whether the full profile's bounds for `mad` and the common and geometric functions hold.
    pub fn is_full_single(&self, ty: ScalarType) -> bool {
        ty == ScalarType::F32 && !self.embedded
    }

    pub fn bound(&self, op: ScalarOp, grade: Grade) -> Bound {
        let ulps = bounds::ulps(op, self.embedded);
        match grade {
            Grade::Reduced => Bound::of_ulps(HALF_GRADE_ULPS),
            Grade::Native => {
                // The IR makes a reciprocal a division.
                let names =
                    [name(op), if name(op) == "divide" { "recip".into() } else { name(op) }];
                let given = names.iter().filter_map(|name| self.profile.native_bound(name));
                let bounds =
                    given.map(|it| Bound { absolute: it.absolute, ..Bound::of_ulps(it.ulps) });
                let loosest = bounds.reduce(|a, b| Bound {
                    absolute: a.absolute.max(b.absolute),
                    ..Bound::of_ulps(a.ulps.max(b.ulps))
                });
                loosest.unwrap_or(Bound { is_promised: false, ..Bound::of_ulps(ulps) })
            }
            _ if self.rounded_divide_sqrt && matches!(op, ScalarOp::Float(_, ScalarType::F32)) => {
                Bound::of_ulps(ROUNDED)
            }
            // That is the bound of `tgamma`, which is as hard.
            _ if ulps.is_infinite() => Bound { is_promised: false, ..Bound::of_ulps(16.0) },
            _ if self.unsafe_math && !self.has_relaxed_bounds && ulps > ROUNDED => {
                let is_function = matches!(op, ScalarOp::Math(_, ScalarType::F32));
                Bound {
                    is_promised: false,
                    ..Bound::of_ulps(if is_function { HALF_GRADE_ULPS } else { ulps })
                }
            }
            _ => Bound::of_ulps(ulps),
        }
    }
}

/// A function's name in OpenCL C, without any prefix.
pub fn name(op: ScalarOp) -> String {
    match op {
        ScalarOp::Float(FloatOp::Div, _) => "divide".into(),
        ScalarOp::Float(op, _) => format!("{op:?}").to_lowercase(),
        ScalarOp::Math(function, _) => format!("{function:?}").to_lowercase(),
        _ => "convert".into(),
    }
}
