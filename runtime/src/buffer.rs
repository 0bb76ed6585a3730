//! Global memory that Rust code fills and reads.

use bytemuck::Pod;
use refcl_interp::View;

use crate::{Element, Permission, Result, Status};

/// Clones and parts share their bytes.
#[derive(Clone, Debug)]
pub struct Buffer {
    #[doc(hidden)]
    pub view: View,
    #[doc(hidden)]
    pub permission: Permission,
}

impl Buffer {
    pub fn zeroed(bytes: usize) -> Result<Self> {
        Ok(Self { view: View::allocate(bytes)?, permission: Permission::ReadWrite })
    }

    pub fn from_slice<T: Pod>(elements: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(size_of_val(elements))?;
        buffer.write(0, elements).map(|()| buffer)
    }

    /// As [`Self::from_slice`], for `bool` and the small floating-point formats too.
    pub fn from_elements<T: Element>(elements: &[T]) -> Result<Self> {
        let bytes = |element: &T| element.to_raw().to_le_bytes().into_iter().take(size_of::<T>());
        Self::from_slice(&elements.iter().flat_map(bytes).collect::<Vec<u8>>())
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

    /// Replaces the bytes from `offset` on. Its permission binds kernels, not this.
    pub fn write<T: Pod>(&self, offset: usize, elements: &[T]) -> Result<()> {
        let part = self.part(offset, size_of_val(elements))?;
        part.view.write(0, bytemuck::cast_slice(elements));
        Ok(())
    }

    /// All the whole elements that it holds.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        let mut elements = vec![T::zeroed(); self.size_in_bytes() / size_of::<T>()];
        self.view.read(0, bytemuck::cast_slice_mut(&mut elements));
        elements
    }

    /// As [`Self::to_vec`], for `bool` and the small floating-point formats too.
    pub fn to_elements<T: Element>(&self) -> Vec<T> {
        let raw = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let mut bytes = vec![0; self.view.len()];
        self.view.read(0, &mut bytes);
        bytes.chunks_exact(size_of::<T>()).map(raw).map(T::from_raw).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, Program, Range, Settings, bf16};

    #[test]
    fn a_write_changes_its_own_bytes_or_none() {
        let buffer = Buffer::from_slice(&[1, 2, 3, 4]).unwrap();
        buffer.write(4, &[20, 30]).unwrap();
        let error = buffer.write(12, &[40, 50]).unwrap_err();
        assert_eq!(error.message, "8 bytes at offset 12 pass the end of 16 bytes");
        assert_eq!(buffer.to_vec::<i32>(), [1, 20, 30, 4]);
    }

    #[test]
    fn a_kernel_takes_elements_of_any_type() {
        let source = "kernel void negate(global ushort *values, global uchar *which) {
            if (which[get_global_id(0)]) values[get_global_id(0)] ^= 0x8000;
        }";
        let program =
            Program::build(&Device::new(Settings::default()), "k.cl", source, "").unwrap();
        let values = Buffer::from_elements(&[1.5, 2.0].map(bf16::from_f32)).unwrap();
        let which = Buffer::from_elements(&[false, true]).unwrap();
        let arguments = [(&values).into(), (&which).into()];
        program.kernel("negate").unwrap().launch(Range::new(&[2]), &arguments).unwrap();
        assert_eq!(values.to_elements::<bf16>(), [1.5, -2.0].map(bf16::from_f32));
    }
}
