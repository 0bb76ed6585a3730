//! `refcl profile`, with refcl as the driver that is probed.

use refcl::{Capability, Profile, ScalarType};
use refcl_tests::Finished;

use crate::{Folder, assert_has};

fn profile_of(folder: &Folder, device: &str, flags: &str) -> Finished {
    let mut command = folder.command(&format!("profile --from refcl {flags}"));
    refcl_tests::run(command.env("REFCL_DEVICE", device))
}

#[test]
fn a_device_gives_back_its_own_profile() {
    let unusual = "version = 2
        vendor = 'Société \"A\"'
        vendor_id = 0xffffffff
        type = 'accelerator'
        base_alignment_bytes = 512
        half = { rounding = 'toward_negative', contract = true, flush_subnormals = true }
        float.rounding = 'toward_positive'
        double = { rounding = 'nearest_even', contract = true }
        images = { pitch_alignment = 32, base_alignment = 16 }";
    let folder = Folder::with(&[("unusual.toml", unusual)]);
    let unusual = folder.path("unusual.toml");
    for name in ["default", "wide32", "wide64", "minimum", "embedded", unusual.to_str().unwrap()] {
        profile_of(&folder, name, "-o found.toml").expect_code(0);
        let found = Profile::named(folder.path("found.toml").to_str().unwrap()).unwrap();
        let real = Profile::named(name).unwrap();
        for (ty, extension) in
            [(ScalarType::F16, Capability::Fp16), (ScalarType::F64, Capability::Fp64)]
        {
            let behaviour = |it: &Profile| {
                it.capabilities.has(extension).then(|| (it.arithmetic(ty), it.contracts(ty)))
            };
            assert_eq!(behaviour(&found), behaviour(&real), "{ty:?} on {name}");
        }
        // No query tells the number of banks.
        let Profile { half, double, local_memory_banks, .. } = real;
        assert_eq!(Profile { half, double, local_memory_banks, ..found }, real);
        assert_eq!(profile_of(&folder, name, "--check found.toml").expect_code(0).stdout, "");
    }
}

#[test]
fn a_check_names_what_can_change_results() {
    let checked = profile_of(&Folder::with(&[]), "embedded", "--check default").expect_code(1);
    assert_eq!(
        checked.stdout,
        "the device has sub-groups of 8, and the profile of 32
the device is embedded, unlike the profile
the profile rounds half to nearest, unlike the device
the profile keeps float subnormals, unlike the device
the profile rounds float to nearest, unlike the device
the profile has double, unlike the device
"
    );
}

#[test]
fn a_probe_that_fails_leaves_a_profile_that_says_so() {
    let broken = "version = 2\nprelude = '#error no compiler'\nfloat.rounding = 'toward_zero'";
    let folder = Folder::with(&[("broken.toml", broken)]);
    let ran = profile_of(&folder, "broken.toml", "").expect_code(2);
    assert_has(&ran.stderr, "the arithmetic of float could not be probed");
    assert_has(&ran.stdout, "no compiler");
    let found = Profile::from_toml(&ran.stdout, "".as_ref()).unwrap();
    assert_eq!(found.float_mode.rounding, refcl::Rounding::TowardZero);
}

#[test]
fn a_file_of_another_kind_is_left_alone() {
    let folder = Folder::with_launch("", "");
    let before = folder.read("k.toml");
    assert_has(&profile_of(&folder, "default", "-o k.toml").expect_code(2).stderr, "left alone");
    assert_eq!(folder.read("k.toml"), before);
}
