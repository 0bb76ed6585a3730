//! `refcl lesson`.

use crate::page::launches;
use crate::{Folder, assert_has};

/// Each lesson, with the start of its flawed kernel's first piece of advice.
const FLAWS: [(&str, &str); 8] = [
    ("index-space", "An access outside"),
    ("divergence", "Lanes diverge"),
    ("coalescing", "Accesses to 'in' are not coalesced"),
    ("bank-conflicts", "Bank conflicts on 'tile'"),
    ("barriers", "Two work-items access the same byte"),
    ("atomics", "Two work-items access the same byte"),
    ("reduction", "Atomics on 'total' queue up"),
    ("float-order", "Rounding swallows"),
];

#[test]
fn every_lesson_shows_its_flaw_and_then_fixes_it() {
    let folder = Folder::with(&[]);
    let list = folder.refcl("lesson").expect_code(0).stdout;
    let names = list.lines().map_while(|line| line.split_whitespace().next());
    assert_eq!(names.collect::<Vec<_>>(), FLAWS.map(|(name, _)| name));
    for (name, flaw) in FLAWS {
        folder.refcl(&format!("lesson {name}")).expect_code(0);
        let [flawed, fixed] = &launches(&folder.read(format!("{name}.html")))[..] else {
            panic!("{name} does not make two launches");
        };
        assert_has(&flawed["counts"]["advice"][0]["title"].to_string(), flaw);
        assert_eq!(fixed["counts"]["advice"].to_string(), "[]", "{name}");
    }
}

#[test]
fn a_copy_runs_and_is_never_overwritten() {
    let folder = Folder::with(&[]);
    folder.refcl("lesson coalescing --copy").expect_code(0);
    folder.refcl("launch coalescing --explain page.html").expect_code(0);
    folder.write("coalescing/kernels.cl", "mine");
    assert_has(&folder.refcl("lesson coalescing --copy").expect_code(2).stderr, "exists already");
    assert_eq!(folder.read("coalescing/kernels.cl"), "mine");
}
