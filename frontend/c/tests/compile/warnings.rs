//! Each file in `warned/` is named after a warning, and builds. A line that ends in `// warns: TEXT`
//! draws that warning with the text in it. The other lines are near misses, and draw none.

use refcl_frontend::Target;

use crate::{compile, errors, files, module};

/// The line and the message of each warning in a log.
fn warnings(log: &str) -> impl Iterator<Item = (usize, &str)> {
    log.lines().filter_map(|entry| {
        let (place, message) = entry.strip_prefix("test.cl:")?.split_once(": warning: ")?;
        Some((place.split_once(':')?.0.parse().ok()?, message))
    })
}

/// Every file starts with its options.
fn with_option(text: &str, option: &str) -> String {
    text.replacen('\n', &format!(" {option}\n"), 1)
}

#[test]
fn the_marked_lines_warn_and_no_others() {
    for (name, text) in files("warned") {
        let compilation = compile(&text, &Target::default());
        let log = &compilation.log;
        assert!(compilation.module.is_some(), "{name}: {log}");
        let mut found = warnings(log);
        for (number, line) in (1..).zip(text.lines()) {
            let Some((_, expected)) = line.split_once("// warns: ") else { continue };
            let next = found.next();
            let fits = next.is_some_and(|(at, message)| at == number && message.contains(expected));
            assert!(fits, "{name}:{number}: the next warning is {next:?}");
        }
        assert_eq!(found.next(), None, "{name}");
    }
}

#[test]
fn each_warning_obeys_its_name() {
    for (stem, text) in files("warned") {
        // A second file for one warning has a suffix, as in `nonportable-version.1.1.cl`.
        let name = stem.split('.').next().unwrap();
        module(&with_option(&text, &format!("-Werror -Wno-{name}")), &Target::default());
        errors(&with_option(&text, &format!("-Werror={name}")), &Target::default());
    }
}

#[test]
fn half_needs_its_pragma_from_that_place_on() {
    const ON: &str = "\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
    const OFF: &str = "\n#pragma OPENCL EXTENSION all : disable\n";
    let count = |text: String| warnings(&compile(&text, &Target::default()).log).count();
    for code in [
        "void f(void) { half a[2]; }",
        "half f(void);",
        "void f(half a);",
        "float f(half *p) { return *p; }",
        "void f(half *p) { *p = 1; }",
        "float f(half4 v) { return v.x; }",
        "float f(float a) { return (half)a; }",
        "constant float a = HALF_MAX;",
        "struct S { half a; }; kernel void f(struct S s) {}",
    ] {
        assert_eq!(count(format!("{code}{ON}")), 1, "{code}");
        assert_eq!(count(format!("{ON}{OFF}{code}")), 1, "{code}");
        assert_eq!(count(format!("void g(void) {{{ON}}} {code}{OFF}")), 0, "{code}");
    }
}
