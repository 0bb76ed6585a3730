//! What to use in place of Oclgrind's flags and variables, for those who come from there.

/// A flag's name, and ours. The variable is `OCLGRIND_` and the name in capitals.
const COUNTERPARTS: &[(&[&str], &str)] = &[
    (&["check-api", "data-races", "uninitialized", "uniform-writes"], "--check, or REFCL_CHECK=1"),
    (&["build-options"], "--build-options, or REFCL_BUILD_OPTIONS"),
    (&["inst-counts"], "--stats, or REFCL_STATS=1"),
    (&["interactive", "i"], "--debug, or REFCL_DEBUG=1"),
    (&["log"], "--report, or REFCL_REPORT"),
    (&["num-threads"], "--threads, or REFCL_THREADS"),
    (&["quick", "q"], "--check-first N beside --check, or REFCL_CHECK_FIRST"),
    (&["max-errors"], "--baseline or --suppress; each cause is shown only once"),
    (&["dump-spir"], "refcl build --emit-ir"),
    (&["plugins"], "--trace, or REFCL_TRACE"),
    (&["disable-pch", "pch-dir"], "nothing, as refcl has no precompiled headers"),
    (
        &["compute-units", "constant-mem-size", "global-mem-size", "local-mem-size", "max-wgsize"],
        "a profile in --device, or in REFCL_DEVICE",
    ),
];

/// For a flag such as `--data-races`, or a variable such as `OCLGRIND_DATA_RACES`.
pub fn oclgrind_advice(word: &str) -> Option<String> {
    let name = word.strip_prefix("OCLGRIND_").or(word.strip_prefix('-'))?;
    let name = name.trim_start_matches('-').to_lowercase().replace('_', "-");
    let (_, ours) = COUNTERPARTS.iter().find(|(names, _)| names.contains(&&*name))?;
    Some(format!("{word} is Oclgrind's, and refcl does not read it: use {ours}"))
}

/// A line for each of Oclgrind's variables that is set.
pub fn oclgrind_variable_advice() -> String {
    let advice = std::env::vars_os().filter_map(|(name, _)| oclgrind_advice(name.to_str()?));
    advice.map(|advice| format!("refcl: warning: {advice}\n")).collect()
}
