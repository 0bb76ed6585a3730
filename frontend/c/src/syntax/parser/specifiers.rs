//! Sums up the words of a declaration, and finds those that contradict each other.

use refcl_builtins::types::Arithmetic;

use crate::source::Location;
use crate::syntax::ast::{Attribute, Qualifiers, Specifiers, Storage, TypeSpecifier};
use crate::syntax::keyword::{Qualifier, TypeWord};

pub enum Word {
    Type(TypeWord),
    /// A type that combines with no other, such as a struct.
    Whole(TypeSpecifier),
    Qualifier(Qualifier),
    Storage(Storage),
    /// The `^` that starts the words of a block's declarator.
    Caret,
    Inline,
    Kernel,
    Attributes(Vec<Attribute>),
}

pub type Words = Vec<Word>;

/// The type is `Error` if the words have none.
pub fn summarize(
    words: Words,
    location: Location,
    mut report: impl FnMut(&'static str),
) -> Specifiers {
    let mut all = Specifiers {
        storage: None,
        is_inline: false,
        is_kernel: false,
        qualifiers: Qualifiers::default(),
        ty: TypeSpecifier::Error,
        attributes: Vec::new(),
        location,
    };
    let mut type_words = Vec::new();
    let mut follows_type = false;
    for word in words {
        follows_type =
            matches!((&word, follows_type), (Word::Whole(_), _) | (Word::Attributes(_), true));
        match word {
            Word::Type(word) => type_words.push(word),
            Word::Whole(ty) => all.ty = ty,
            Word::Caret => {}
            Word::Inline => all.is_inline = true,
            Word::Kernel => all.is_kernel = true,
            Word::Qualifier(Qualifier::Const) => all.qualifiers.is_const = true,
            Word::Qualifier(Qualifier::Volatile) => all.qualifiers.is_volatile = true,
            Word::Qualifier(Qualifier::Restrict) => all.qualifiers.is_restrict = true,
            Word::Qualifier(Qualifier::Pipe) => all.qualifiers.is_pipe = true,
            Word::Qualifier(Qualifier::Space(space)) => {
                if *all.qualifiers.space.get_or_insert(space) != space {
                    report("a type cannot have two address spaces");
                }
            }
            Word::Qualifier(Qualifier::Access(access)) => {
                if *all.qualifiers.access.get_or_insert(access) != access {
                    report("a type cannot have two access qualifiers");
                }
            }
            Word::Storage(storage) => {
                if *all.storage.get_or_insert(storage) != storage {
                    report("a declaration cannot have two storage classes");
                }
            }
            Word::Attributes(attributes) => {
                let owner = match &mut all.ty {
                    TypeSpecifier::Record(it) if follows_type && it.members.is_some() => {
                        &mut it.attributes
                    }
                    TypeSpecifier::Enum(it) if follows_type && it.enumerators.is_some() => {
                        &mut it.attributes
                    }
                    _ => &mut all.attributes,
                };
                owner.extend(attributes);
            }
        }
    }
    if !type_words.is_empty() {
        match combine(type_words) {
            Ok(ty) => all.ty = ty,
            Err(message) => report(message),
        }
    }
    all
}

fn combine(mut words: Vec<TypeWord>) -> Result<TypeSpecifier, &'static str> {
    use TypeWord::{Bool, Char, Double, Float, Half, Int, Long, Short, Signed, Unsigned, Void};
    words.sort();
    let (sign, rest) = match words.split_first() {
        Some((&sign @ (Signed | Unsigned), rest)) => (Some(sign), rest),
        _ => (None, &words[..]),
    };
    let pick = |signed, unsigned| if sign == Some(Unsigned) { unsigned } else { signed };
    Ok(TypeSpecifier::Arithmetic(match (sign, rest) {
        (_, [Char]) => pick(Arithmetic::Char, Arithmetic::UChar),
        (_, [Short] | [Short, Int]) => pick(Arithmetic::Short, Arithmetic::UShort),
        (_, [] | [Int]) => pick(Arithmetic::Int, Arithmetic::UInt),
        (_, [Long] | [Long, Int] | [Long, Long] | [Long, Long, Int]) => {
            pick(Arithmetic::Long, Arithmetic::ULong)
        }
        (None, [Void]) => return Ok(TypeSpecifier::Void),
        (None, [Bool]) => Arithmetic::Bool,
        (None, [Half]) => Arithmetic::Half,
        (None, [Float]) => Arithmetic::Float,
        (None, [Double]) => Arithmetic::Double,
        (None, [Long, Double]) => return Err("the type 'long double' is reserved in OpenCL C"),
        _ => return Err("these words do not name one type"),
    }))
}
