//! Floating-point functions at inputs that are hard to round, which `hard_cases.cl` finds.

use refcl::{Argument, Buffer, Device, Program, Range, Result, Rounding, Settings};

use crate::Entry;

/// Each with the unsigned integer of its size, and the bits of its fraction.
const TYPES: [(&str, &str, u32); 3] =
    [("half", "ushort", 10), ("float", "uint", 23), ("double", "ulong", 52)];

const OF_ONE: &str = "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi degrees \
                      erf erfc exp exp10 exp2 expm1 lgamma log log10 log1p log2 radians rint round \
                      rsqrt sin sinh sinpi tan tanh tanpi tgamma";
const OF_TWO: &str = "atan2 atan2pi fdim fmax fmin fmod hypot nextafter pow powr remainder";
const WITH_INTEGER: &str = "ldexp pown rootn";
const ARITHMETIC: [&str; 6] = ["x+y", "x-y", "x*y", "x/y", "sqrt(x)", "fma(x,y,z)"];

/// Every library function in every type, with `searches` work-items each.
pub fn hard_cases(host: &Settings, searches: usize) -> impl Iterator<Item = Entry> {
    let calls = [(OF_ONE, "x"), (OF_TWO, "x,y"), (WITH_INTEGER, "x,n")].into_iter();
    let calls =
        calls.flat_map(|(names, on)| names.split(' ').map(move |name| format!("{name}({on})")));
    calls.flat_map(move |call| in_each_type(host.clone(), call, searches))
}

/// The same for basic arithmetic, on a device with each rounding mode.
pub fn roundings(host: &Settings, searches: usize) -> impl Iterator<Item = Entry> {
    use Rounding::*;
    [NearestEven, TowardZero, TowardPositive, TowardNegative].into_iter().flat_map(
        move |rounding| {
            let mut settings = host.clone();
            settings.profile.float_mode.rounding = rounding;
            ARITHMETIC
                .into_iter()
                .flat_map(move |it| in_each_type(settings.clone(), it.into(), searches))
        },
    )
}

fn in_each_type(settings: Settings, call: String, searches: usize) -> impl Iterator<Item = Entry> {
    TYPES.into_iter().map(move |(float, integer, fraction)| {
        let name = format!("{float} {call} {:?}", settings.profile.float_mode.rounding);
        let options = format!("-DT={float} -DU={integer} -DFRACTION={fraction} -DF={call}");
        let sums = search(&Device::new(settings.clone()), &options, searches);
        Entry::new(name.clone(), &sums.unwrap_or_else(|error| panic!("{name}: {error}")))
    })
}

fn search(device: &Device, options: &str, searches: usize) -> Result<Vec<u8>> {
    let program = Program::build(device, "hard_cases.cl", include_str!("hard_cases.cl"), options)?;
    let sums = Buffer::from_slice(&vec![0u64; searches])?;
    let outcome = program.kernel("k")?.launch(Range::new(&[searches]), &[Argument::from(&sums)])?;
    assert_eq!(outcome.findings, []);
    Ok(sums.to_vec())
}
