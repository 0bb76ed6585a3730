//! `convert_`, `as_`, and the conversions to and from small floating-point formats.

use super::*;
use crate::signature::shape::size_of;
use refcl_builtins::op::SmallFormat;

const SATURATION_SUFFIXES: [(bool, &str); 2] = [(false, ""), (true, "_sat")];

pub(super) fn declare(table: &mut Table) {
    for (widths, (count, n)) in ALL_WIDTHS.chunks(1).zip(WIDTH_SUFFIXES) {
        for &element in NUMBERS {
            let result = vector(element, count);
            let mut sources = table.family(NUMBERS, widths).needs(needed_for(element));
            for (saturate, sat) in SATURATION_SUFFIXES {
                if saturate && element.is_float() {
                    continue;
                }
                for (rounding, mode) in ROUNDING_SUFFIXES {
                    let name = ["convert_", element.name(), n, sat, mode].concat();
                    sources.add(name, Builtin::Convert { saturate, rounding }, result, &[T]);
                }
            }
            let (name, source) = (element.name(), Shape::AnyOfSize(size_of(element, count)));
            let mut reinterpret = table.plain().needs(needed_for(element));
            reinterpret.add(format!("as_{name}{n}"), Builtin::Reinterpret, result, &[source]);
        }
        small_formats(table, count, n);
    }
    for (name, element) in [
        ("as_size_t", ULong),
        ("as_ptrdiff_t", Long),
        ("as_intptr_t", Long),
        ("as_uintptr_t", ULong),
    ] {
        table.plain().add(name, Builtin::Reinterpret, vector(element, 1), &[Shape::AnyOfSize(8)]);
    }
}

fn small_formats(table: &mut Table, count: u8, n: &str) {
    let floats = vector(Float, count);
    let mut ours = table.plain().needs(Capability::SmallFloatConversions);
    for (name, format, storage) in [
        ("bf16", SmallFormat::BFloat16, UShort),
        ("tf32", SmallFormat::Tf32, UInt),
        ("e4m3fn", SmallFormat::E4M3Fn, UChar),
        ("e5m2", SmallFormat::E5M2, UChar),
    ] {
        let bits = vector(storage, count);
        for (saturate, sat) in SATURATION_SUFFIXES {
            let narrow = Builtin::Narrow { format, saturate };
            ours.add(format!("refcl_convert_{name}{n}{sat}"), narrow, bits, &[floats]);
        }
        let widen = Builtin::Widen(format);
        ours.add(format!("refcl_convert_float{n}_from_{name}"), widen, floats, &[bits]);
    }

    let (format, bits) = (SmallFormat::BFloat16, vector(UShort, count));
    let (narrow, widen) = (Builtin::Narrow { format, saturate: false }, Builtin::Widen(format));
    let mut intel = table.plain().needs(Capability::BFloat16Conversions);
    intel.add(format!("intel_convert_bfloat16{n}_as_ushort{n}"), narrow, bits, &[floats]);
    intel.add(format!("intel_convert_as_bfloat16{n}_float{n}"), widen, floats, &[bits]);
}
