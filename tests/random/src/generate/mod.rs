//! Makes a kernel from a seed. It is well defined by construction:
//!
//! - Expressions have no side effects, and guard every operation that could be undefined.
//! - Variables are declared and set at the top of their function, so a `goto` skips none.
//! - A work-item writes only the slots of shared memory that it owns, and reads those of others
//!   only between two barriers, where nobody writes.
//! - Barriers stand only where the whole work-group takes the same path.
//! - Loops count to a small bound, and each jump backwards uses up fuel.

mod control;
mod expression;
mod function;
mod index;
mod memory;
mod scope;
mod statement;

use fastrand::Rng;

use crate::Case;
use crate::case::{Argument, Code};
use crate::choice::{Chooser, weighted};
use crate::types::Type;
use function::Helper;
use scope::Scope;

struct Generator {
    random: Rng,
    case: Case,
    /// The types that this kernel favours, so that its variables meet often.
    palette: Vec<Type>,
    /// Whether it has many statements with small expressions, and mostly loops and jumps.
    favours_control: bool,
    parameters: Vec<String>,
    helpers: Vec<Helper>,
    scope: Scope,
    names: usize,
}

impl Chooser for Generator {
    fn random(&mut self) -> &mut Rng {
        &mut self.random
    }
}

pub fn generate(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    let is_extended = random.u8(..4) == 0;
    let mut palette = vec![Type::INT, Type::UINT];
    palette.extend((0..random.u8(1..5)).map(|_| Type::random(&mut random)));
    let mut generator = Generator {
        favours_control: random.bool(),
        random,
        case: Case { seed, is_extended, ..Case::default() },
        palette,
        parameters: Vec::new(),
        helpers: Vec::new(),
        scope: Scope::default(),
        names: 0,
    };
    generator.choose_range();
    for _ in 0..generator.random.u8(..3) {
        generator.define_helper();
    }
    generator.define_kernel();
    generator.case
}

impl Generator {
    fn choose_range(&mut self) {
        let dimensions = self.pick(&[1, 1, 2, 2, 3]);
        let large = self.one_in(16);
        let (mut group_room, mut room) = if large { (1024, 2400) } else { (128, 200) };
        for _ in 0..dimensions {
            let size = weighted!(self;
                3 => 1 << self.random.u32(..=usize::ilog2(group_room)),
                2 => self.random.usize(1..=group_room),
                2 => self.random.usize(1..=group_room.min(9)),
                3, if large => group_room,
            );
            let groups = self.random.usize(1..=(room / size).clamp(1, 12));
            let ragged = self.case.is_extended && groups > 1 && self.one_in(2);
            let missing = if ragged { self.random.usize(..size) } else { 0 };
            let offset = weighted!(self;
                8 => 0,
                3 => self.random.usize(..100),
                1 => (1 << self.pick(&[8, 16, 31, 32])) - self.random.usize(..40),
            );
            self.case.local.push(size);
            self.case.global.push(groups * size - missing);
            self.case.offset.push(offset);
            group_room /= size;
            room /= groups * size;
        }
    }

    fn group_size(&self) -> usize {
        self.case.local.iter().product()
    }

    /// The number of work-items if every work-group were full.
    fn items(&self) -> usize {
        let sizes = self.case.global.iter().zip(&self.case.local);
        sizes.map(|(global, &local)| global.next_multiple_of(local)).product()
    }

    fn add_argument(&mut self, parameter: String, argument: Argument) {
        self.parameters.push(parameter);
        self.case.arguments.push(argument);
    }

    fn define(&mut self, definition: String) {
        self.case.code.push(Code::line(definition));
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A name that no other seed's kernel has.
    fn program_name(&mut self, prefix: &str) -> String {
        self.name(&format!("{}_{prefix}", self.case.name()))
    }

    fn any_type(&mut self) -> Type {
        if self.one_in(8) {
            Type::random(&mut self.random)
        } else {
            self.palette[self.random.usize(..self.palette.len())]
        }
    }
}
