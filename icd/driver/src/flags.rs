//! The flags of a memory object, and which of them go together.

use refcl::{Permission, Result, Status, ensure};

bitflags::bitflags! {
    /// The bits are those of `cl_mem_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MemoryFlags: u64 {
        const READ_WRITE = 1 << 0;
        const WRITE_ONLY = 1 << 1;
        const READ_ONLY = 1 << 2;
        const USE_HOST_PTR = 1 << 3;
        const ALLOC_HOST_PTR = 1 << 4;
        const COPY_HOST_PTR = 1 << 5;
        const HOST_WRITE_ONLY = 1 << 7;
        const HOST_READ_ONLY = 1 << 8;
        const HOST_NO_ACCESS = 1 << 9;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAccess {
    Read,
    Write,
}

impl MemoryFlags {
    pub const KERNEL_ACCESS: Self = Self::READ_WRITE.union(Self::WRITE_ONLY).union(Self::READ_ONLY);
    const HOST_ACCESS: Self =
        Self::HOST_WRITE_ONLY.union(Self::HOST_READ_ONLY).union(Self::HOST_NO_ACCESS);
    const PLACEMENT: Self =
        Self::USE_HOST_PTR.union(Self::ALLOC_HOST_PTR).union(Self::COPY_HOST_PTR);

    pub fn parse(bits: u64) -> Result<Self> {
        let flags = Self::from_bits(bits).ok_or_else(|| {
            Status::InvalidValue.because(format!("{bits:#x} has bits that are no memory flags"))
        })?;
        let exclusive = [
            Self::KERNEL_ACCESS,
            Self::HOST_ACCESS,
            Self::USE_HOST_PTR | Self::ALLOC_HOST_PTR,
            Self::USE_HOST_PTR | Self::COPY_HOST_PTR,
        ];
        for given in exclusive.map(|group| group & flags) {
            ensure!(given.iter().count() <= 1, InvalidValue, "{given:?} exclude each other");
        }
        Ok(flags)
    }

    pub fn permission(self) -> Permission {
        match self & Self::KERNEL_ACCESS {
            Self::READ_ONLY => Permission::ReadOnly,
            Self::WRITE_ONLY => Permission::WriteOnly,
            _ => Permission::ReadWrite,
        }
    }

    pub fn check_host_may(self, access: HostAccess) -> Result<()> {
        let forbidding = self
            & match access {
                HostAccess::Read => Self::HOST_NO_ACCESS | Self::HOST_WRITE_ONLY,
                HostAccess::Write => Self::HOST_NO_ACCESS | Self::HOST_READ_ONLY,
            };
        ensure!(forbidding.is_empty(), InvalidOperation, "{forbidding:?} forbids this access");
        Ok(())
    }

    pub(crate) fn check_host_pointer(self, is_given: bool) -> Result<()> {
        ensure!(
            self.intersects(Self::USE_HOST_PTR | Self::COPY_HOST_PTR) == is_given,
            InvalidHostPtr,
            "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only then"
        );
        Ok(())
    }

    /// The flags of an object that is made from one with the flags `parent`.
    pub(crate) fn inherit(self, parent: Self) -> Result<Self> {
        ensure!(
            !self.intersects(Self::PLACEMENT),
            InvalidValue,
            "an object that is made from another takes no host pointer flags"
        );
        let own_or_parents = |group| group & if self.intersects(group) { self } else { parent };
        let flags = own_or_parents(Self::KERNEL_ACCESS)
            | own_or_parents(Self::HOST_ACCESS)
            | parent & Self::PLACEMENT;
        let kernels_gain =
            ![Permission::ReadWrite, flags.permission()].contains(&parent.permission());
        let host_gains = [HostAccess::Read, HostAccess::Write].into_iter().any(|access| {
            flags.check_host_may(access).is_ok() && parent.check_host_may(access).is_err()
        });
        ensure!(
            !kernels_gain && !host_gains,
            InvalidValue,
            "{self:?} allows what the parent's {parent:?} forbids"
        );
        Ok(flags)
    }
}
