//! Shields arithmetic from the rounding, flushing and trapping modes that the host program set.
//!
//! Those modes belong to the thread, and kernels may run on one of the host's. So they are set on the
//! way in and put back on the way out, and a result never depends on who called.

use std::marker::PhantomData;

/// Gives this thread the default floating-point modes, and puts the host's back when dropped.
pub struct DefaultFloatEnvironment {
    saved: control::Word,
    stays_on_this_thread: PhantomData<*const ()>,
}

impl DefaultFloatEnvironment {
    pub fn enter() -> Self {
        Self { saved: control::replace(control::DEFAULT), stays_on_this_thread: PhantomData }
    }
}

impl Drop for DefaultFloatEnvironment {
    fn drop(&mut self) {
        control::replace(self.saved);
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    /// The SSE control register, and the x87 one, which the C library's `fegetround` reads.
    pub type Word = (u32, u16);
    pub const DEFAULT: Word = (0x1F80, 0x037F);

    pub fn replace(new: Word) -> Word {
        let mut old: Word = (0, 0);
        // SAFETY: the pointers are to live locals, and the words are the default or were read
        // from these registers. Rust code computes only while the default is in force.
        unsafe {
            std::arch::asm!(
                "stmxcsr [{}]", "fnstcw [{}]", "fnclex", "ldmxcsr [{}]", "fldcw [{}]",
                in(reg) &raw mut old.0, in(reg) &raw mut old.1,
                in(reg) &raw const new.0, in(reg) &raw const new.1,
                options(nostack),
            );
        }
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    pub type Word = u64;
    pub const DEFAULT: Word = 0;

    pub fn replace(new: Word) -> Word {
        let old;
        // SAFETY: the word is the default or was read from this register.
        unsafe {
            std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new, options(nostack));
        }
        old
    }
}

/// WebAssembly has only the default modes.
#[cfg(target_family = "wasm")]
mod control {
    pub type Word = ();
    pub const DEFAULT: Word = ();

    pub fn replace(_: Word) -> Word {}
}
