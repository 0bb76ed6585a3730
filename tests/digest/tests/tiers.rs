use std::collections::BTreeSet;
use std::process::Command;

#[test]
fn every_instruction_set_gives_the_same_digest() {
    let digest = |simd| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_refcl-digest"));
        let output = command.args(["--quick", "--each"]).env("REFCL_SIMD", simd).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let best = digest("auto");
    for simd in ["avx2", "portable"] {
        let other = digest(simd);
        assert_eq!(best.lines().zip(other.lines()).find(|(a, b)| a != b), None, "{simd}");
    }
    // A digest that does not tell the rounding modes apart would hide their faults too.
    let quotients = best.lines().filter(|line| line.contains("double x/y"));
    assert_eq!(BTreeSet::from_iter(quotients.map(|line| &line[..18])).len(), 4);
}
