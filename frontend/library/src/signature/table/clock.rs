//! The functions of `cl_khr_kernel_clock`.

use super::*;

pub(super) fn declare(table: &mut Table) {
    for (scope, needs) in [
        ("device", Capability::FeatureDeviceClock),
        ("work_group", Capability::FeatureWorkGroupClock),
        ("sub_group", Capability::FeatureSubGroupClock),
    ] {
        let mut clock = table.plain().needs(needs);
        clock.add(format!("clock_read_{scope}"), Builtin::Clock, vector(ULong, 1), &[]);
        clock.add(format!("clock_read_hilo_{scope}"), Builtin::Clock, vector(UInt, 2), &[]);
    }
}
