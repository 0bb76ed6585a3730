use super::{log, on_large_stack, parse};
use crate::syntax::ast::{Derivation, Expr, ExprKind, Item, Operand, StatementKind, TypeSpecifier};

fn body(text: &str) -> Vec<Item> {
    let mut parsed = parse(&format!("typedef int T; void f() {{ {text} }}"));
    assert_eq!(parsed.diagnostics.render(&parsed.sources), "");
    let Some(Item::Function(function)) = parsed.unit.items.pop() else { panic!("no function") };
    function.body.items
}

fn statement(text: &str) -> StatementKind {
    let Some(Item::Statement(last)) = body(text).pop() else { panic!("no statement: {text}") };
    *last.kind
}

fn shape(expr: &Expr) -> String {
    match &*expr.kind {
        ExprKind::Number { bits, .. } => bits.to_string(),
        ExprKind::Parenthesized(inner) => shape(inner),
        ExprKind::Binary { op, left, right, .. } => {
            format!("({} {} {})", shape(left), op.spelling(), shape(right))
        }
        ExprKind::Assign { target, value, .. } => format!("({} = {})", shape(target), shape(value)),
        ExprKind::Comma(operands) => operands.iter().map(shape).collect::<Vec<_>>().join(","),
        ExprKind::Cast { operand, .. } => format!("cast({})", shape(operand)),
        ExprKind::Unary { op, operand } => format!("{op:?}({})", shape(operand)),
        ExprKind::Member { base, .. } => format!("member({})", shape(base)),
        ExprKind::Query { operand: Operand::Expr(operand), .. } => {
            format!("size({})", shape(operand))
        }
        ExprKind::Query { .. } => "size(type)".into(),
        _ => "_".into(),
    }
}

#[test]
fn operators_group_as_in_c() {
    let cases = [
        ("1 - 2 - 3 * 4 << 5 & 6 == 7 || 8", "(((((1 - 2) - (3 * 4)) << 5) & (6 == 7)) || 8)"),
        ("1 = 2 += 3", "(1 = (2 = 3))"),
        ("(T) - 1", "cast(Negate(1))"),
        ("int T; (T) - 1", "(_ - 1)"),
        ("(int2)(1, 2).x", "cast(member(1,2))"),
        ("sizeof (int2)(1, 2) + 3", "(size(cast(1,2)) + 3)"),
        ("sizeof (T) - 1", "(size(type) - 1)"),
    ];
    for (text, expected) in cases {
        let StatementKind::Expr(expr) = statement(&format!("{text};")) else { panic!("{text}") };
        assert_eq!(shape(&expr), expected);
    }
}

#[test]
fn typedef_names_follow_scopes() {
    let declares =
        |text: &str| matches!(body(&format!("{text} T * x;")).pop(), Some(Item::Declaration(_)));
    for text in
        ["", "{ int T; }", "for (int T;;) if (1);", "int g(int T);", "struct T { T T; };", "T: ;"]
    {
        assert!(declares(text), "{text}");
    }
    for text in ["T T;", "int a, T = sizeof T;", "enum { T };", "unsigned T;"] {
        assert!(!declares(text), "{text}");
    }
}

#[test]
fn else_belongs_to_the_nearest_if() {
    let StatementKind::If { then, otherwise: None, .. } = statement("if (1) if (2); else;") else {
        panic!()
    };
    assert!(matches!(*then.kind, StatementKind::If { otherwise: Some(_), .. }));
}

#[test]
fn declarators_read_from_the_name_outward() {
    let text =
        "struct { int a; } __attribute__((packed)) *const (*x[2])(void) __attribute__((unused));";
    let Some(Item::Declaration(declaration)) = body(text).pop() else { panic!() };
    let declarator = &declaration.declarators[0].declarator;
    assert!(matches!(
        &declarator.derivations[..],
        [Derivation::Array { .. }, Derivation::Pointer(inner), Derivation::Function { parameters, .. }, Derivation::Pointer(outer)]
            if !inner.is_const && parameters.is_empty() && outer.is_const
    ));
    assert_eq!(declarator.attributes.len(), 1);
    assert!(
        matches!(&declaration.specifiers.ty, TypeSpecifier::Record(it) if it.attributes.len() == 1)
    );
}

#[test]
fn the_habits_of_clang_are_accepted() {
    let text = r#"
        ;; _Static_assert(1, "a" "b");
        __kernel_exec(64, float4) void k(__global int *__restrict a, int b[static const 4], int (*)[2]);
        static __inline__ int __attribute__((overloadable, const)) g(int x) __attribute__((pure)) { return x ?: 1; };
        struct __attribute__((aligned(8))) s { union { int a; }; int b : 2, : 3;; struct {} c; };
        enum e { A __attribute__((unused)), B = 2, };
        void f(int pipe) {
            #pragma OPENCL FP_CONTRACT OFF
            _Alignas(16) int t[9] = { [0 ... 2] = 1, [4] = 0b1, }, __attribute__((unused)) u;
            __typeof(t[0]) v = __extension__ ({ 1; }) + (struct s){ .a = 1 }.a + vec_step(int4);
            v = _Generic(v, uint: 1, default: 2) + __builtin_offsetof(struct s, c.d[1]);
            __attribute__((opencl_unroll_hint(2))) for (;;) break;
            switch (v) { case 1 ... 3: __attribute__((fallthrough)); default:; }
        }"#;
    assert_eq!(log(text), "");
}

#[test]
fn long_chains_parse_and_endless_ones_meet_a_limit() {
    on_large_stack(|| {
        for link in ["1 + ", "! ", "if (1); else ", "case 1: ", "x = "] {
            let chain = |length| log(&format!("void f() {{ {} 1; }}", link.repeat(length)));
            assert_eq!(chain(10_000), "");
            assert!(chain(20_000).contains("nests deeper than the limit"), "{link}");
        }
        assert!(log(&"(".repeat(5000)).contains("nest deeper than the limit"));
        assert!(
            log(&format!("int {} p;", "*".repeat(5000))).contains("nests deeper than the limit")
        );
    });
}
