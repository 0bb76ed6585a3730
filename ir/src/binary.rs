//! The stored form of a module.

use crate::Module;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("this is not a refcl program binary")]
    Foreign,
}

impl Module {
    pub fn to_bytes(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("a module has nothing that cannot be encoded")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, BinaryError> {
        rmp_serde::from_slice(bytes).map_err(|_| BinaryError::Foreign)
    }
}
