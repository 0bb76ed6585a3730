//! The flags of a memory object, and which of them go together.

use refcl::{Capability, Permission, Profile, Result, Status, ensure};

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
        const IMMUTABLE = 1 << 6;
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

    /// What an immutable object cannot have.
    const WRITING: Self = Self::READ_WRITE.union(Self::WRITE_ONLY).union(Self::HOST_WRITE_ONLY);

    pub fn parse(bits: u64, device: &Profile) -> Result<Self> {
        let may_be_immutable = device.capabilities.has(Capability::ImmutableMemory);
        let is_offered = |flags: &Self| may_be_immutable || !flags.contains(Self::IMMUTABLE);
        let flags = Self::from_bits(bits).filter(is_offered).ok_or_else(|| {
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
        flags.check_immutability()?;
        Ok(flags)
    }

    fn check_immutability(self) -> Result<()> {
        let writing = self & Self::WRITING;
        ensure!(
            writing.is_empty() || !self.contains(Self::IMMUTABLE),
            InvalidValue,
            "an immutable object cannot have {writing:?}"
        );
        Ok(())
    }

    pub fn permission(self) -> Permission {
        match self & Self::KERNEL_ACCESS {
            _ if self.contains(Self::IMMUTABLE) => Permission::ReadOnly,
            Self::READ_ONLY => Permission::ReadOnly,
            Self::WRITE_ONLY => Permission::WriteOnly,
            _ => Permission::ReadWrite,
        }
    }

    pub fn check_host_may(self, access: HostAccess) -> Result<()> {
        let forbidding = self
            & match access {
                HostAccess::Read => Self::HOST_NO_ACCESS | Self::HOST_WRITE_ONLY,
                HostAccess::Write => Self::HOST_NO_ACCESS | Self::HOST_READ_ONLY | Self::IMMUTABLE,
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

    /// For an object with no parent.
    pub(crate) fn check_has_contents(self) -> Result<()> {
        ensure!(
            !self.contains(Self::IMMUTABLE)
                || self.intersects(Self::USE_HOST_PTR | Self::COPY_HOST_PTR),
            InvalidValue,
            "an immutable object needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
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
        let mut flags = own_or_parents(Self::KERNEL_ACCESS)
            | own_or_parents(Self::HOST_ACCESS)
            | parent & Self::PLACEMENT;
        if (self | parent).contains(Self::IMMUTABLE) {
            (self | Self::IMMUTABLE).check_immutability()?;
            flags = flags.difference(Self::WRITING) | Self::IMMUTABLE;
        }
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
