//! How the generators make their choices.

use fastrand::Rng;

/// Chooses one arm at random, each in proportion to its weight.
macro_rules! weighted {
    ($generator:expr; $($weight:expr $(, if $allowed:expr)? => $arm:expr),+ $(,)?) => {'chosen: {
        let weights = [$(if true $(&& $allowed)? { $weight } else { 0 }),+];
        let chosen = $generator.weighted_index(&weights);
        let mut arms = 0..;
        $(if arms.next() == Some(chosen) {
            break 'chosen ($arm);
        })+
        unreachable!()
    }};
}
pub(crate) use weighted;

pub trait Chooser {
    fn random(&mut self) -> &mut Rng;

    fn one_in(&mut self, times: u32) -> bool {
        self.random().u32(..times) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random().usize(..choices.len())].clone()
    }

    fn weighted_index(&mut self, weights: &[usize]) -> usize {
        let mut rest = self.random().usize(..weights.iter().sum::<usize>());
        weights.iter().map_while(|&weight| rest.checked_sub(weight).map(|it| rest = it)).count()
    }
}
