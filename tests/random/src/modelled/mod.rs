//! Makes kernels whose results are known without running them: each statement is made together with
//! its meaning, which [`model`] carries out.
//!
//! Their arithmetic is plain. They aim at what every setting of the engine could get wrong alike,
//! because it rests on one analysis: which [`loops`] end, who [`waits`] for whom, and which
//! argument one of the [`pointers`] in memory belongs to.

mod loops;
pub(crate) mod model;
mod pointers;
mod statement;
mod waits;

use fastrand::Rng;

use crate::Case;
use crate::case::{Argument, Code};
use crate::choice::{Chooser, weighted};
use crate::types::Type;
use pointers::Pool;

/// About how many loop iterations the work-items of an ordinary kernel share, for each loop.
const USUAL_ITERATIONS: usize = 3000;
/// The most iterations of a long loop, in which a batch must let others run several times.
const MAX_LONG_ITERATIONS: usize = 20_000;

struct Generator {
    random: Rng,
    case: Case,
    group_size: usize,
    groups: usize,
    parameters: Vec<String>,
    /// What must stand at the top of the kernel.
    declarations: Vec<Code>,
    pool: Option<Pool>,
    names: usize,
}

impl Chooser for Generator {
    fn random(&mut self) -> &mut Rng {
        &mut self.random
    }
}

pub fn generate_modelled(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    let has_long_loop = random.u8(..16) == 0;
    let (group_size, groups) = match random.u8(..16) {
        _ if has_long_loop => (random.usize(1..=4), random.usize(1..=3)),
        0 => (random.usize(129..=300), random.usize(2..=4)),
        1..6 => (16 << random.u8(..3), random.usize(1..=10)),
        _ => (random.usize(1..=40), random.usize(1..=12)),
    };
    let case = Case {
        seed,
        is_extended: random.u8(..3) == 0,
        is_modelled: true,
        global: vec![groups * group_size],
        local: vec![group_size],
        offset: vec![0],
        ..Case::default()
    };
    let (parameters, declarations) = Default::default();
    let mut generator = Generator {
        random,
        case,
        group_size,
        groups,
        parameters,
        declarations,
        pool: None,
        names: 0,
    };
    generator.define_kernel(has_long_loop);
    generator.case
}

impl Generator {
    fn define_kernel(&mut self, has_long_loop: bool) {
        let results =
            Argument::Buffer { element: Type::UINT, length: self.items(), is_written: true };
        let out = self.add_argument("out", results);
        // A kernel with one theme shows that theme's faults, which others might hide.
        let [has_loops, has_waits, has_pointers] = match self.random.u8(..5) {
            theme @ 0..3 => [0, 1, 2].map(|it| it == theme),
            _ => [true; 3],
        };
        self.pool = has_pointers.then(|| self.add_pool());
        let room = if has_loops { (USUAL_ITERATIONS / self.items()).clamp(6, 60) } else { 1 };
        let mut statements: Vec<_> = (0..self.random.u8(1..4))
            .map(|_| {
                weighted!(self;
                    1 => self.statement(room, 0),
                    5, if has_loops => self.counter_loop(room, 0),
                    2, if has_loops => self.group_counter_loop(room),
                    6, if has_waits => self.wait(room),
                    2, if has_waits => self.lock(),
                    6, if has_pointers => self.pointer_use(),
                )
            })
            .collect();
        if has_long_loop {
            let iterations = self.random.usize(MAX_LONG_ITERATIONS / 8..=MAX_LONG_ITERATIONS);
            let long = weighted!(self;
                3 => self.counter_loop(iterations, statement::MAX_DEPTH),
                1 => self.group_counter_loop(iterations),
            );
            statements.insert(self.random.usize(..=statements.len()), long);
        }
        let opening = format!(
            "kernel void {}({}) {{\n    \
             const uint gid = get_global_id(0), lid = get_local_id(0), group = get_group_id(0);\n    \
             uint h = 0, a = gid, b = lid, c = group;",
            self.case.name(),
            self.parameters.join(", ")
        );
        let body = [std::mem::take(&mut self.declarations), statements].concat();
        let kernel = Code::block(opening, body, "    out[gid] = h ^ a ^ b ^ c;\n}");
        self.case.code.push(kernel.for_group(move |items, memory, body| {
            model::run(body, items, memory);
            for item in items {
                memory[out][item.gid as usize] = item.variables.iter().fold(0, |all, it| all ^ it);
            }
        }));
    }

    fn items(&self) -> usize {
        self.groups * self.group_size
    }

    /// Gives its index.
    fn add_argument(&mut self, name: &str, argument: Argument) -> usize {
        self.parameters.push(format!("global uint *{name}"));
        self.case.arguments.push(argument);
        self.case.arguments.len() - 1
    }

    /// Adds a buffer of zeros whose last contents may depend on the schedule, and gives its name.
    fn add_scratch(&mut self, prefix: &str, words: usize) -> String {
        let name = self.name(prefix);
        self.add_argument(&name, Argument::Zeros { words, is_compared: false });
        name
    }

    /// Declares a variable at the top of the kernel, for which `@` stands, and gives its name.
    fn declare(&mut self, declaration: &str) -> String {
        let name = self.name("v");
        self.declarations.push(Code::line(declaration.replace('@', &name)));
        name
    }

    /// Defines a function or a table, for which `@` stands, under a name that no other seed has.
    fn define(&mut self, definition: &str) -> String {
        let name = self.name(&format!("{}_", self.case.name()));
        self.case.code.push(Code::line(definition.replace('@', &name)));
        name
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// The local id of one member of each group.
    fn any_member(&mut self) -> usize {
        let any = self.random.usize(..self.group_size);
        self.pick(&[0, self.group_size - 1, any])
    }
}
