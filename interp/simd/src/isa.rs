//! The instruction sets that loops are compiled for.
//!
//! Calling code for an instruction set that the processor lacks is undefined, so an [`Isa`] can only be
//! made here, by asking the processor.

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa(pub(crate) Tier);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tier {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    /// Every aarch64 processor has it, so it differs from the portable tier only in that its loops
    /// count on fused multiply-add.
    #[cfg(target_arch = "aarch64")]
    Neon,
}

impl Isa {
    pub const PORTABLE: Self = Self(Tier::Portable);

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::PORTABLE)
    }

    /// The best whose vectors have at most 256 bits.
    pub fn best_of_256_bits() -> Self {
        Self::available().take(2).last().unwrap_or(Self::PORTABLE)
    }

    /// Calls `work`, which is compiled for this instruction set if it is inlined.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[inline(never)]
        fn portable<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        match self.0 {
            Tier::Portable => portable(work),
            #[cfg(target_arch = "aarch64")]
            Tier::Neon => portable(work),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: these tiers are only made for a processor that has the features.
            Tier::Avx2 | Tier::Avx512 => unsafe { avx2(work) },
        }
    }

    /// From the slowest to the fastest.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let faster = {
            macro_rules! has {
                ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            let avx2 = has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt");
            let avx512 = avx2 && has!("avx512f" "avx512bw" "avx512dq" "avx512vl" "avx512cd");
            [avx2.then_some(Tier::Avx2), avx512.then_some(Tier::Avx512)]
        };
        #[cfg(target_arch = "aarch64")]
        let faster = [Some(Tier::Neon)];
        #[cfg(target_family = "wasm")]
        let faster = [None];
        std::iter::once(Tier::Portable).chain(faster.into_iter().flatten()).map(Self)
    }
}
