//! The reserved words of OpenCL C, and their other spellings.

use refcl_builtins::capability::{Dialect, Version};
use refcl_builtins::types::{AddressSpace, Permission};

use super::ast::{Storage, TypeQuery};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Type(TypeWord),
    Qualifier(Qualifier),
    Storage(Storage),
    Query(TypeQuery),
    Inline,
    Kernel,
    Struct,
    Union,
    Enum,
    TypeOf,
    Attribute,
    AlignAs,
    StaticAssert,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Continue,
    Break,
    Return,
    Generic,
    OffsetOf,
    AsType,
    ConvertVector,
    TypesCompatible,
    /// Says nothing about what the program means.
    Ignored,
    /// Belongs to a feature that refcl lacks, which this names in the plural.
    Unsupported(&'static str),
}

/// In the order in which C writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeWord {
    Signed,
    Unsigned,
    Short,
    Long,
    Char,
    Int,
    Void,
    Bool,
    Half,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Space(AddressSpace),
    Access(Permission),
    /// It makes a new type, but may stand wherever a qualifier does.
    Pipe,
}

/// Why a word that is a keyword to only one of refcl and clang should be avoided.
pub fn disputed_word(word: &str, dialect: Dialect) -> Option<&'static str> {
    match word {
        "typeof" => Some("OpenCL C has no 'typeof'; write '__typeof__'"),
        "generic" if dialect.version < Version::V2_0 => Some("'generic' is a reserved word"),
        _ => None,
    }
}

pub fn keyword(word: &str, dialect: Dialect) -> Option<Keyword> {
    let space = |space| Keyword::Qualifier(Qualifier::Space(space));
    let access = |permission| Keyword::Qualifier(Qualifier::Access(permission));
    let from_2_0 = dialect.version >= Version::V2_0;
    Some(match word {
        "void" => Keyword::Type(TypeWord::Void),
        "bool" | "_Bool" => Keyword::Type(TypeWord::Bool),
        "char" => Keyword::Type(TypeWord::Char),
        "short" => Keyword::Type(TypeWord::Short),
        "int" => Keyword::Type(TypeWord::Int),
        "long" => Keyword::Type(TypeWord::Long),
        "half" | "_Float16" | "__fp16" => Keyword::Type(TypeWord::Half),
        "float" => Keyword::Type(TypeWord::Float),
        "double" => Keyword::Type(TypeWord::Double),
        "signed" | "__signed" | "__signed__" => Keyword::Type(TypeWord::Signed),
        "unsigned" => Keyword::Type(TypeWord::Unsigned),
        "const" | "__const" | "__const__" => Keyword::Qualifier(Qualifier::Const),
        "volatile" | "__volatile" | "__volatile__" => Keyword::Qualifier(Qualifier::Volatile),
        "restrict" | "__restrict" | "__restrict__" => Keyword::Qualifier(Qualifier::Restrict),
        "global" | "__global" => space(AddressSpace::Global),
        "local" | "__local" => space(AddressSpace::Local),
        "constant" | "__constant" => space(AddressSpace::Constant),
        "private" | "__private" => space(AddressSpace::Private),
        "__generic" => space(AddressSpace::Generic),
        "generic" if from_2_0 => space(AddressSpace::Generic),
        "read_only" | "__read_only" => access(Permission::ReadOnly),
        "write_only" | "__write_only" => access(Permission::WriteOnly),
        "read_write" | "__read_write" => access(Permission::ReadWrite),
        "typedef" => Keyword::Storage(Storage::Typedef),
        "extern" => Keyword::Storage(Storage::Extern),
        "static" => Keyword::Storage(Storage::Static),
        "auto" => Keyword::Storage(Storage::Auto),
        "register" => Keyword::Storage(Storage::Register),
        "sizeof" => Keyword::Query(TypeQuery::Size),
        "_Alignof" | "__alignof" | "__alignof__" => Keyword::Query(TypeQuery::Alignment),
        "vec_step" => Keyword::Query(TypeQuery::VecStep),
        "inline" | "__inline" | "__inline__" => Keyword::Inline,
        "kernel" | "__kernel" => Keyword::Kernel,
        "struct" => Keyword::Struct,
        "union" => Keyword::Union,
        "enum" => Keyword::Enum,
        "typeof" | "__typeof" | "__typeof__" => Keyword::TypeOf,
        "__attribute" | "__attribute__" => Keyword::Attribute,
        "_Alignas" => Keyword::AlignAs,
        "_Static_assert" => Keyword::StaticAssert,
        "if" => Keyword::If,
        "else" => Keyword::Else,
        "switch" => Keyword::Switch,
        "case" => Keyword::Case,
        "default" => Keyword::Default,
        "while" => Keyword::While,
        "do" => Keyword::Do,
        "for" => Keyword::For,
        "goto" => Keyword::Goto,
        "continue" => Keyword::Continue,
        "break" => Keyword::Break,
        "return" => Keyword::Return,
        "_Generic" => Keyword::Generic,
        "__builtin_offsetof" => Keyword::OffsetOf,
        "__builtin_astype" => Keyword::AsType,
        "__builtin_convertvector" => Keyword::ConvertVector,
        "__builtin_types_compatible_p" => Keyword::TypesCompatible,
        "__extension__" | "_Noreturn" => Keyword::Ignored,
        "pipe" if from_2_0 => Keyword::Qualifier(Qualifier::Pipe),
        "__asm" | "__asm__" => Keyword::Unsupported("assembly statements"),
        "_Complex" | "_Imaginary" => Keyword::Unsupported("complex types"),
        _ => return None,
    })
}
