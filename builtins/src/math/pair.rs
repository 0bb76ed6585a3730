//! Numbers of about 100 bits, each the sum of two doubles. Nothing here branches, and everything
//! is slow without a fused multiply-add instruction.

/// `low` is within a few units in the last place of `high`, unless a sum has cancelled.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub high: f64,
    pub low: f64,
}

impl Pair {
    pub const ONE: Self = Self::of(1.0);

    #[inline(always)]
    pub const fn of(high: f64) -> Self {
        // Adding a negative zero changes nothing, so the compiler drops it.
        Self { high, low: -0.0 }
    }

    /// Exact, if nothing underflows.
    #[inline(always)]
    pub const fn product(a: f64, b: f64) -> Self {
        Self { high: a * b, low: a.mul_add(b, -(a * b)) }
    }

    #[inline(always)]
    pub const fn plus(self, other: Self) -> Self {
        let high = self.high + other.high;
        let taken = high - self.high;
        let lost = (self.high - (high - taken)) + (other.high - taken);
        Self { high, low: lost + (self.low + other.low) }
    }

    /// A cheaper sum, for when this number is zero or at least as large as the other.
    #[inline(always)]
    pub const fn plus_smaller(self, other: Self) -> Self {
        let high = self.high + other.high;
        Self { high, low: (other.high - (high - self.high)) + (self.low + other.low) }
    }

    /// Makes `low` small again after a sum that has cancelled.
    #[inline(always)]
    pub const fn tidied(self) -> Self {
        Self::of(self.high).plus_smaller(Self::of(self.low))
    }

    /// `factor` must be a power of two, of either sign.
    #[inline(always)]
    pub const fn scaled(self, factor: f64) -> Self {
        Self { high: self.high * factor, low: self.low * factor }
    }

    #[inline(always)]
    pub const fn times_double(self, factor: f64) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        Self { high, low: self.low.mul_add(factor, low) }
    }

    #[inline(always)]
    pub const fn times(self, other: Self) -> Self {
        let Self { high, low } = self.times_double(other.high);
        Self { high, low: self.high.mul_add(other.low, low) }
    }

    #[inline(always)]
    pub const fn over(self, divisor: Self) -> Self {
        let reciprocal = 1.0 / divisor.high;
        let high = self.high * reciprocal;
        let rest =
            (-high).mul_add(divisor.high, self.high) + (-high).mul_add(divisor.low, self.low);
        Self { high, low: rest * reciprocal }
    }

    /// NaN for zero.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let high = self.high.sqrt();
        Self { high, low: ((-high).mul_add(high, self.high) + self.low) / (high + high) }
    }

    #[inline(always)]
    pub fn choose(condition: bool, if_true: Self, if_false: Self) -> Self {
        let choose = |a, b| std::hint::select_unpredictable(condition, a, b);
        Self { high: choose(if_true.high, if_false.high), low: choose(if_true.low, if_false.low) }
    }

    /// A power series in this number, each of whose terms is larger than the sum of the later
    /// ones. All but the first `PRECISE` are so small that doubles do for them.
    #[inline(always)]
    pub fn series<const PRECISE: usize, const N: usize>(self, coefficients: &[Self; N]) -> Self {
        let mut tail = coefficients[N - 1].high;
        for index in (PRECISE..N - 1).rev() {
            tail = tail.mul_add(self.high, coefficients[index].high);
        }
        let mut sum = coefficients[PRECISE - 1].plus_smaller(self.times_double(tail));
        for index in (0..PRECISE - 1).rev() {
            sum = coefficients[index].plus_smaller(sum.times(self));
        }
        sum
    }
}
