//! Which of refcl's extensions and features a device has.

use refcl::Capability::{self, *};
use refcl::internal::FEATURES_FROM_2_0;
use refcl_client::sys;

use super::draft::Draft;
use crate::foreign::{Driver, Failure};

/// Extensions and features that refcl has only together. Devices may list just one of a pair.
const PAIRS: [[Capability; 2]; 5] = [
    [Fp64, FeatureFp64],
    [Image3dWrites, FeatureImage3dWrites],
    [Subgroups, FeatureSubgroups],
    [IntegerDotProduct, FeatureDotProduct4x8Packed],
    [RawImages, FeatureRawImages],
];

/// Says whether the device has images.
pub fn write(driver: &mut Driver, draft: &mut Draft) -> Result<bool, Failure> {
    let mut names = driver.extensions_and_features()?;
    // A loader finds refcl by this one, which some drivers list only for their platform.
    let mut present = vec![Icd];
    present.extend(names.iter().filter_map(|name| Capability::named(name)));
    // Before OpenCL 3.0, a device has no list of features.
    let has_images = driver.number(sys::CL_DEVICE_IMAGE_SUPPORT)?.is_some_and(|it| it != 0);
    present.extend(has_images.then_some(FeatureImages));
    let has_int64 = !driver.identity.embedded || names.iter().any(|it| it == "cles_khr_int64");
    present.extend(has_int64.then_some(FeatureInt64));
    if driver.major_version()? == 2 {
        present.extend(FEATURES_FROM_2_0);
    }
    for pair in PAIRS {
        if pair.iter().any(|it| present.contains(it)) {
            present.extend(pair);
        }
    }

    draft.text += "only = [\n";
    for capability in Capability::ALL.iter().filter(|it| present.contains(it)) {
        draft.text += &format!("    \"{}\",\n", capability.name());
    }
    names.retain(|name| Capability::named(name).is_none() && name != "cles_khr_int64");
    names.sort();
    names.dedup();
    if !names.is_empty() {
        draft.text += "    ";
        draft.comment("refcl lacks the rest. A prelude can model their builtins.");
    }
    for name in names {
        draft.text += "    ";
        draft.comment(name);
    }
    draft.text += "]\n";
    Ok(has_images)
}
