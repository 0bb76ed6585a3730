//! The words that launch files use for the values of enums.

use std::fmt::Debug;

use refcl_builtins::image::{Addressing, ChannelOrder, ChannelType, Filter};
use refcl_builtins::types::{Arithmetic, Permission};
use refcl_ir::Number;

pub trait Named: Copy + Debug {
    fn all() -> Vec<Self>;

    /// The variant's name in snake case.
    fn word(self) -> String {
        let name = format!("{self:?}");
        let separated =
            name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
        separated.skip(1).collect::<String>().to_lowercase()
    }

    /// Also takes the name of the API's constant, such as `CL_UNORM_INT8`.
    fn from_word(word: &str) -> Result<Self, String> {
        let plain = |word: &str| word.trim_start_matches("CL_").replace('_', "").to_lowercase();
        Self::all().into_iter().find(|it| plain(&it.word()) == plain(word)).ok_or_else(|| {
            let words: Vec<_> = Self::all().into_iter().map(Self::word).collect();
            format!("'{word}' is not one of {}", words.join(", "))
        })
    }
}

impl Named for Arithmetic {
    fn all() -> Vec<Self> {
        Number::TYPES.into_iter().filter(|&ty| ty != Self::Bool).collect()
    }

    fn word(self) -> String {
        self.name().into()
    }
}

impl Named for Permission {
    fn all() -> Vec<Self> {
        vec![Self::ReadOnly, Self::WriteOnly, Self::ReadWrite]
    }
}

impl Named for Addressing {
    fn all() -> Vec<Self> {
        vec![Self::None, Self::ClampToEdge, Self::Clamp, Self::Repeat, Self::MirroredRepeat]
    }
}

impl Named for Filter {
    fn all() -> Vec<Self> {
        vec![Self::Nearest, Self::Linear]
    }
}

/// The codes that the API keeps for image formats.
const FORMAT_CODES: std::ops::Range<u32> = 0x10B0..0x10F0;

impl Named for ChannelOrder {
    fn all() -> Vec<Self> {
        FORMAT_CODES.filter_map(Self::from_code).collect()
    }
}

impl Named for ChannelType {
    fn all() -> Vec<Self> {
        FORMAT_CODES.filter_map(Self::from_code).collect()
    }
}
