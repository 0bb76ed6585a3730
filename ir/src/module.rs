//! A compiled program: its functions, its variables and its kernels' interfaces.

use cranelift_entity::PrimaryMap;
use refcl_builtins::image::ImageKind;
use refcl_builtins::types::{AddressSpace, FloatModes, Permission, ScalarType};
use serde::{Deserialize, Serialize};

use crate::{Function, SourceInfo, SourceTypeId, Variable};

crate::entities! {
    FuncId = "fn";
    GlobalId = "global";
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    pub functions: PrimaryMap<FuncId, Function>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub source: SourceInfo,
    #[serde(with = "crate::binary::stored_modes")]
    pub float_mode: FloatModes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Linkage {
    /// Seen by this module alone.
    Internal,
    Exported,
    /// Exported, but gives way to an exported definition, as a plain `inline` function does.
    Weak,
    /// Exported, and one with all others of its symbol, as what a template of C++ defines is.
    Shared,
    /// Defined by another module. It has no body and no contents.
    Imported,
}

/// A variable outside private memory, or a string literal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Global {
    pub variable: Variable,
    pub linkage: Linkage,
    /// `Global` lives as long as the program, and `Local` as long as a work-group.
    pub space: AddressSpace,
    pub size: u64,
    pub align: u32,
    /// The first bytes; the rest are zero. Local variables have none, and start undefined.
    pub contents: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Whether a compiler made it, and has every work-item fill it with the same bytes. That is a
    /// race on paper, but none of the user's.
    #[serde(default)]
    pub is_filled_alike: bool,
    /// What the host calls it, if it may read and write it.
    #[serde(default)]
    pub host_name: Option<String>,
}

/// A pointer in a global's contents.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub parameters: Vec<KernelParameter>,
    pub required_group_size: Option<[u32; 3]>,
    /// A power of two, which takes the place of the device's own size.
    #[serde(default)]
    pub required_sub_group_size: Option<u32>,
    /// As `CL_KERNEL_ATTRIBUTES` gives them.
    pub attributes: String,
    /// Whether the group size must divide the global size.
    pub uniform_groups: bool,
    /// What the host calls it, if that is not its function's name, as for a mangled one.
    #[serde(default)]
    pub entry_name: Option<String>,
    /// Whether one work-item runs it when the program is loaded, to set up its variables.
    #[serde(default)]
    pub is_constructor: bool,
    /// Whether it is a block, which only other kernels can launch.
    #[serde(default)]
    pub is_block: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelParameter {
    pub name: String,
    /// As `CL_KERNEL_ARG_TYPE_NAME` gives it.
    pub type_name: String,
    pub ty: SourceTypeId,
    pub kind: ParameterKind,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    /// Whether the kernel reads or writes it, if it is a [pipe](crate::pipe). Its kind is then that
    /// of a pointer to global memory.
    #[serde(default)]
    pub pipe: Option<Permission>,
    /// Whether it is a [device queue](crate::queue). Its kind is then that of one `I64`.
    #[serde(default)]
    pub is_queue: bool,
}

/// What the host passes, and which of the function's parameters receive it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// `count` parameters of one type. The host passes four components when `count` is 3.
    Numbers { element: ScalarType, count: u8 },
    /// One pointer to read-only bytes, which the function copies.
    Aggregate { size: u64, align: u32 },
    /// One pointer.
    Pointer(AddressSpace),
    /// One `I32` that only image instructions interpret.
    Image { kind: ImageKind, depth: bool, permission: Permission },
    /// One `I32`: the sampler's bits.
    Sampler,
}

impl ParameterKind {
    /// Where the memory lies that an argument brings. What is passed by value counts as constant.
    pub fn space(self) -> AddressSpace {
        match self {
            Self::Pointer(space) => space,
            Self::Image { .. } => AddressSpace::Global,
            _ => AddressSpace::Constant,
        }
    }
}
