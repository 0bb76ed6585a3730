//! Global memory that Rust code fills and reads.

use bytemuck::Pod;
use refcl_interp::View;

use crate::{Permission, Result, Status};

/// Clones and parts share their bytes.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub(crate) view: View,
    pub(crate) permission: Permission,
}

impl Buffer {
    pub fn zeroed(bytes: usize) -> Result<Self> {
        Ok(Self { view: View::allocate(bytes)?, permission: Permission::ReadWrite })
    }

    pub fn from_slice<T: Pod>(elements: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(size_of_val(elements))?;
        buffer.view.write(0, bytemuck::cast_slice(elements));
        Ok(buffer)
    }

    pub fn size_in_bytes(&self) -> usize {
        self.view.len()
    }

    /// A sub-buffer of `bytes` bytes. Kernels are held to its bounds.
    pub fn part(&self, offset: usize, bytes: usize) -> Result<Self> {
        let view = self.view.part(offset, bytes).ok_or_else(|| {
            let size = self.size_in_bytes();
            Status::InvalidValue
                .because(format!("{bytes} bytes at offset {offset} pass the end of {size} bytes"))
        })?;
        Ok(Self { view, permission: self.permission })
    }

    /// The same bytes, which kernels may use only in this way.
    #[must_use]
    pub fn with_permission(&self, permission: Permission) -> Self {
        Self { view: self.view.clone(), permission }
    }

    /// All the whole elements that it holds.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        let mut elements = vec![T::zeroed(); self.size_in_bytes() / size_of::<T>()];
        self.view.read(0, bytemuck::cast_slice_mut(&mut elements));
        elements
    }
}
