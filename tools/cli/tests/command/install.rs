use crate::Folder;

const PLACES: &str = "--vendors vendors --prefix 'my prefix'";

fn doctor(folder: &Folder, variables: &[(&str, &str)]) -> (Option<i32>, String) {
    let mut command = folder.command("doctor");
    command.env("OCL_ICD_VENDORS", folder.path("vendors")).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_loader_sees_refcl_only_while_it_is_installed() {
    let folder = Folder::with(&[("vendors/other.txt", "")]);
    let (code, text) = doctor(&folder, &[]);
    assert!(code == Some(1) && text.contains("where OCL_ICD_VENDORS sends the loader"), "{text}");

    assert!(folder.command(&format!("install {PLACES}")).output().unwrap().status.success());
    let (code, text) = doctor(&folder, &[]);
    assert!(code == Some(0) && text.contains("platforms: refcl"), "{text}");

    let (code, text) = doctor(&folder, &[("REFCL_THREADS", "many")]);
    assert!(
        code == Some(1) && text.contains("problem  settings: ") && text.contains("REFCL_THREADS"),
        "{text}"
    );

    std::fs::remove_file(folder.path("my prefix/lib/refcl/librefcl_icd.so")).unwrap();
    assert!(doctor(&folder, &[]).1.contains("which is gone"));

    assert!(folder.command(&format!("uninstall {PLACES}")).output().unwrap().status.success());
    assert_eq!(folder.list("vendors", ""), ["other.txt"]);
}
