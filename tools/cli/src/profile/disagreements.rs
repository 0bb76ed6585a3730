//! Where a profile does not describe a device.

use refcl::{Capability, Profile, Rounding};
use refcl_builtins::types::Arithmetic;

use crate::foreign::Identity;

/// A sentence for each difference that can change a result or stop a launch.
pub fn disagreements(profile: &Profile, device: &Identity) -> Vec<String> {
    let mut sentences = Vec::new();
    if let Some(size) = device.sub_group_size.filter(|&size| size != profile.sub_group_size) {
        let ours = profile.sub_group_size;
        sentences.push(format!("the device has sub-groups of {size}, and the profile of {ours}"));
    }
    let mut compare = |on_device: bool, in_profile: bool, claim: &str| match (on_device, in_profile)
    {
        (true, false) => sentences.push(format!("the device {claim}, unlike the profile")),
        (false, true) => sentences.push(format!("the profile {claim}, unlike the device")),
        _ => {}
    };
    compare(device.embedded, profile.embedded, "is embedded");
    for (ty, extension) in [
        (Arithmetic::Half, Some(Capability::Fp16)),
        (Arithmetic::Float, None),
        (Arithmetic::Double, Some(Capability::Fp64)),
    ] {
        let (name, on_device) = (ty.name(), device.types.contains(&ty));
        let in_profile = extension.is_none_or(|it| profile.capabilities.has(it));
        compare(on_device, in_profile, &format!("has {name}"));
        if on_device && in_profile {
            let (rounding, flushes) = profile.arithmetic(ty.scalar_type());
            compare(device.subnormals.contains(&ty), !flushes, &format!("keeps {name} subnormals"));
            compare(
                !device.rounds_toward_zero.contains(&ty),
                rounding == Rounding::NearestEven,
                &format!("rounds {name} to nearest"),
            );
        }
    }
    sentences
}
