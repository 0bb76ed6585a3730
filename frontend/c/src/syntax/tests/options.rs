use refcl_builtins::capability::{Capability, Version};

use crate::diagnostics::Severity;
use crate::{MacroOption, Options, OptionsError, Target};

#[test]
fn values_may_be_attached_separate_or_quoted() {
    let options = Options::parse(r#"-DA -D B=2 -D "F(x)=x + 1" -UA -I "a b" -Ic"#).unwrap();
    let define =
        |head: &str, body: &str| MacroOption::Define { head: head.into(), body: body.into() };
    let undefine = MacroOption::Undefine { name: "A".into() };
    assert_eq!(
        options.macros,
        [define("A", "1"), define("B", "2"), define("F(x)", "x + 1"), undefine]
    );
    assert_eq!(options.include_folders, ["a b", "c"].map(std::path::PathBuf::from));
}

#[test]
fn harmless_options_change_nothing() {
    let text = " -O2 -g\n-cl-opt-disable -cl-nv-verbose";
    assert_eq!(Options::parse(text), Ok(Options { text: text.into(), ..Options::default() }));
}

#[test]
fn each_warning_is_hidden_shown_or_an_error_as_asked() {
    let (warning, error) = (Some(Severity::Warning), Some(Severity::Error));
    for (text, expected) in [
        ("-Wall -Wno-multichar -Werror=multichar", warning),
        ("-w -Werror", None),
        ("-Werror -w -Wreturn-type", None),
        ("-Werror -Wno-return-type", None),
        ("-Wno-everything", None),
        ("-Werror -Wno-error", warning),
        ("-Wno-error=return-type -Werror", warning),
        ("-Wno-everything -Werror=return-type", error),
        ("-Wreturn-type -Wno-return", None),
        ("-Wno-return -Wreturn-type", warning),
        ("-Wno-ret -Wno-return-type-c-linkage", warning),
    ] {
        assert_eq!(
            Options::parse(text).unwrap().warnings.severity("return-type"),
            expected,
            "{text}"
        );
    }
}

#[test]
fn bad_options_name_their_fault() {
    let error = |text| Options::parse(text).unwrap_err();
    assert_eq!(error("-invalid-"), OptionsError::Unknown("-invalid-".into()));
    assert_eq!(error("-Wp,-DN"), OptionsError::Unknown("-Wp,-DN".into()));
    assert_eq!(error("-I 'a b'"), OptionsError::SingleQuoted("b'".into()));
    assert_eq!(error("-create-library"), OptionsError::LibraryWithoutLinking);
    assert_eq!(error("-I"), OptionsError::MissingValue("-I".into()));
    assert_eq!(error("-D=1"), OptionsError::MacroName("=1".into()));
    assert_eq!(error("-DA=\"b"), OptionsError::UnclosedQuote);
    assert_eq!(error("-cl-std=x.1"), OptionsError::UnknownStandard("x.1".into()));
    assert_eq!(error("-enable-link-options"), OptionsError::LinkOptionsWithoutLibrary);
}

#[test]
fn the_standard_selects_the_features() {
    let dialect = |text, version| {
        Options::parse(text).unwrap().dialect(&Target { version, ..Target::default() })
    };
    let default = dialect("", Version::V3_0).unwrap();
    assert_eq!(default.version, Version::V1_2);
    assert!(!default.capabilities.has(Capability::FeatureGenericAddressSpace));
    assert!(default.capabilities.has(Capability::Subgroups));
    let latest = dialect("-cl-std=CL3.0", Version::V3_0).unwrap();
    assert!(latest.capabilities.has(Capability::FeatureGenericAddressSpace));
    assert_eq!(dialect("-cl-std=CL2.0", Version::V1_2), Err(OptionsError::UnsupportedStandard));
}
