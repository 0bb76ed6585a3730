use super::{headlines, log, on_large_stack, source};
use crate::syntax::Tables;
use crate::syntax::preprocess::{Environment, preprocess};
use crate::{Options, Source, Target};

/// The tokens with a space between each two, or else the log.
fn expand_with(source: Source, options: &str, headers: &[Source]) -> String {
    let (options, target) = (&Options::parse(options).unwrap(), &Target::default());
    let environment =
        Environment { headers, options, target, dialect: options.dialect(target).unwrap() };
    let mut tables = Tables::default();
    let tokens = preprocess(source, environment, &mut tables).unwrap_or_default();
    let spellings: Vec<_> = tokens.iter().map(|token| &tables.names[token.spelling]).collect();
    tables.diagnostics.render(&tables.sources) + &spellings.join(" ")
}

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(expand_with(source(text), "", &[]), *expected, "{text}");
    }
}

#[test]
fn results_are_rescanned_but_never_recurse() {
    check(&[
        ("#define a a b\n#define b a\na b", "a a a b"),
        ("#define f(x) x*g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g"),
        ("#define f(x) x\n#define n f(n)\nf(f(n))", "n"),
        ("#define f(x) [x]\n#define g f\ng g\n((1,2))", "f [ ( 1 , 2 ) ]"),
        ("#define f (x)\nf", "( x )"),
        ("#define E\n#define A() 1\n#define I(x) x\nA E () I(A E ())", "A ( ) 1"),
        ("#define f(x) x\nf(\n#if 0\n1\n#else\n2\n#endif\n)", "2"),
    ]);
}

#[test]
fn pasting_and_stringifying_use_arguments_as_written() {
    check(&[
        ("#define N 4\n#define C(a,b) a##b\n#define X(a,b) C(a,b)\nC(int,N) X(int,N)", "intN int4"),
        (
            "#define C(a,b,c) [a##b##c]\nC(1,,3) C(,,) C(,x y,z) C(<,<,=)",
            "[ 13 ] [ ] [ x yz ] [ <<= ]",
        ),
        ("#define S(x) #x\nS( a  +\n\"b\\n\"/**/c ) S()", r#""a + \"b\\n\" c" """#),
        ("#define S(x) #x\n#define X(x) S(x)\n#define N 1\nX(a N.N)", r#""a 1.1""#),
    ]);
}

#[test]
fn variable_arguments() {
    check(&[
        ("#define P(f, ...) p(f, ##__VA_ARGS__)\nP(1) P(1, 2, 3)", "p ( 1 ) p ( 1 , 2 , 3 )"),
        ("#define P(rest...) #rest\nP(1, 2)", "\"1, 2\""),
        (
            "#define E\n#define P(a, ...) a __VA_OPT__(+ (__VA_ARGS__))\nP(1, E) P(1, 2)",
            "1 1 + ( 2 )",
        ),
    ]);
}

#[test]
fn conditions_compute_in_64_bits() {
    let truths = [
        "1 + 2 * 3 == 7 && -7 / 2 == -3 && -7 % 2 == -1",
        "-1 < 0 && -1 > 0u && -1 < 0xFFFFFFFF && (1 ? -1 : 0u) > 0",
        "1 << 40 == 0x10000000000 && -8 >> 1u == -4",
        "(0 && 1 / 0) == 0 && (1 ? 2 : 1 / 0) && !(0 ? 1 : 0 ? 1 : 0)",
        "__has_builtin(__builtin_expect) && __has_builtin(__builtin_clz) && !__has_builtin(sin)",
        "'a' == 97 && '\\377' < 0 && !unknown && true",
        "defined INT_MAX && defined(__FILE__) && !defined(x) && INT_MIN < 0",
        "__has_attribute(packed) && !__has_include(<none.h>) && __has_builtin(__builtin_astype)",
    ];
    for condition in truths {
        check(&[(&format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes")]);
    }
    check(&[(
        "#if 0\ndon't\n#if (\n#bad\n#else\n1\n#endif\n#elif 1\n2\n#elif 1/0\n3\n#endif",
        "2",
    )]);
}

#[test]
fn predefined_macros_follow_the_options() {
    let text =
        source("__OPENCL_C_VERSION__ __opencl_c_fp64 cl_khr_fp64 __FAST_RELAXED_MATH__ F(2)");
    assert_eq!(expand_with(text, "", &[]), "120 __opencl_c_fp64 1 __FAST_RELAXED_MATH__ F ( 2 )");
    let options = "-cl-std=CL3.0 -cl-fast-relaxed-math -Ucl_khr_fp64 -DF(x)=x##x";
    assert_eq!(expand_with(text, options, &[]), "300 1 cl_khr_fp64 1 22");
    check(&[
        ("__LINE__\n#line 40 \"b.cl\"\n\n__LINE__ __FILE__", "1 41 \"b.cl\""),
        ("__COUNTER__ __COUNTER__ M_PI_2_F CLK_RGBA", "0 1 1.5707963267948966f 4277"),
        ("#pragma unroll 4\nfor _Pragma(\"unroll\") while", "for while"),
    ]);
}

#[test]
fn files_as_users_save_them() {
    let bytes = b"\xEF\xBB\xBF#define A 1 \\\r\n+ 2 // caf\xE9\r\nA in\\\r\nt <% __LINE__\0";
    assert_eq!(expand_with(Source { name: "test.cl", bytes }, "", &[]), "1 + 2 int <% 4");
}

#[test]
fn headers_are_found_in_order() {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    let files = [
        ("a.h", "disk"),
        ("c.h", "far"),
        ("sub/c.h", "#pragma once\nnear"),
        ("sub/b.h", "#include \"c.h\""),
    ];
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let text = "#include \"a.h\"\n#define B <sub/b.h>\n#include B\n#include \"sub/../sub/c.h\"";
    let options = format!("-I \"{}\"", folder.path().display());
    let embedded = [Source { name: "a.h", bytes: b"embedded" }];
    assert_eq!(expand_with(source(text), &options, &embedded), "embedded near");
}

#[test]
fn mistakes_are_reported_once() {
    let cases = [
        ("#include \"none.h\"\nnone_t x;", "1:10: error: 'none.h' file not found"),
        ("#error don't", "1:2: error: #error don't"),
        ("#if 1", "1:2: error: this conditional has no '#endif'"),
        ("#else", "1:2: error: '#else' without '#if'"),
        ("#if 1 +\n#endif", "1:8: error: expected a value in the condition"),
        ("#define F(a) a\nint x = F(1, 2);", "2:9: error: macro 'F' takes 1 argument, not 2"),
        (
            "#define F(a) #b\nint x = F(1);",
            "1:14: error: '#' must be followed by a macro parameter",
        ),
        ("/* open", "1:1: error: the comment is never closed with '*/'"),
        (
            "#pragma OPENCL EXTENSION cl_x : enable",
            "1:26: warning: the device does not have the extension 'cl_x'",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(headlines(&log(text)), [expected]);
    }
}

#[test]
fn a_definition_in_the_options_ends_at_a_line_break() {
    assert_eq!(expand_with(source("A B"), "-D \"A=1\n+ 2\" -DB=3", &[]), "1 3");
}

#[test]
fn runaway_input_meets_a_limit() {
    on_large_stack(|| {
        let nested = |open: &str, times| format!("{}1{}", open.repeat(times), ")".repeat(times));
        let cases = [
            format!("#define C(a) a##a\n#define D(a) C(a)\n{}", nested("D(", 40)),
            format!("#define D(a) a a a a a a a a\n{}", nested("D(", 40)),
            format!("#define I(a) a\n{}", nested("I(", 1100)),
            format!("#if {}\n#endif", nested("(", 5000)),
            "#include \"test.cl\"".into(),
        ];
        for text in &cases {
            assert!(expand_with(source(text), "", &[source(text)]).contains("the limit of"));
        }
    });
}
