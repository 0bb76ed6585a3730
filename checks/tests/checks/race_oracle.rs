//! Holds the race check to the definition of a race, on random kernels of accesses and barriers.

use std::fmt::Write;

use refcl::{Kind, Range, Settings};

use crate::{checking, findings, kinds, words};

const SUB_GROUP: usize = 4;
const GROUP: usize = 10;
const ITEMS: usize = 3 * GROUP;
const TYPES: [(&str, usize); 4] = [("uchar", 1), ("ushort", 2), ("uint", 4), ("uint4", 16)];

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Read,
    Write,
    Atomic,
}

/// Work-items `from..to` access the element `(id ^ flip) / share + start`.
struct Access {
    is_local: bool,
    action: Action,
    ty: (&'static str, usize),
    from: usize,
    to: usize,
    flip: usize,
    share: usize,
    start: usize,
}

enum Step {
    Access(Access),
    Barrier { whole_group: bool, is_local: bool },
}

fn random_step(random: &mut fastrand::Rng) -> Step {
    if random.usize(..5) < 2 {
        return Step::Barrier { whole_group: random.bool(), is_local: random.bool() };
    }
    let action =
        random.choice([Action::Read, Action::Write, Action::Write, Action::Atomic]).unwrap();
    let from = if random.bool() { 0 } else { random.usize(..ITEMS) };
    Step::Access(Access {
        is_local: random.bool(),
        action,
        ty: if action == Action::Atomic || random.bool() {
            TYPES[2]
        } else {
            random.choice(TYPES).unwrap()
        },
        from,
        to: random.choice([from + 1, from + 3, ITEMS]).unwrap(),
        flip: random.choice([0, 0, 1, 4]).unwrap(),
        share: if action == Action::Write { 1 } else { random.choice([1, 1, 2, 64]).unwrap() },
        start: random.choice([0, 0, 0, 1, 500]).unwrap(),
    })
}

fn source(steps: &[Step]) -> String {
    let mut text =
        String::from("kernel void k(global uint4 *buffer) {\nlocal uint4 shared[600];\n");
    text += "int id = get_global_id(0);\n";
    for step in steps {
        match *step {
            Step::Barrier { whole_group, is_local } => {
                let team = if whole_group { "work" } else { "sub" };
                let space = if is_local { "LOCAL" } else { "GLOBAL" };
                writeln!(text, "{team}_group_barrier(CLK_{space}_MEM_FENCE);").unwrap();
            }
            Step::Access(Access {
                is_local,
                action,
                ty: (ty, _),
                from,
                to,
                flip,
                share,
                start,
            }) => {
                let (space, array) =
                    if is_local { ("local", "shared") } else { ("global", "buffer") };
                let element =
                    format!("(({space} {ty} *){array})[(id ^ {flip}) / {share} + {start}]");
                let statement = match action {
                    Action::Read => format!("{ty} unused = {element}"),
                    Action::Write => format!("{element} = id"),
                    Action::Atomic => format!("atomic_inc(&{element})"),
                };
                writeln!(text, "if (id >= {from} && id < {to}) {{ {statement}; }}").unwrap();
            }
        }
    }
    text + "}"
}

fn race(first: &Access, second: &Access, between: &[Step], [one, other]: [usize; 2]) -> bool {
    let bytes = |access: &Access, id: usize| {
        let start = ((id ^ access.flip) / access.share + access.start) * access.ty.1;
        (access.from..access.to).contains(&id).then_some(start..start + access.ty.1)
    };
    let Some((these, those)) = bytes(first, one).zip(bytes(second, other)) else { return false };
    let same_group = one / GROUP == other / GROUP;
    let same_sub_group = one % GROUP / SUB_GROUP == other % GROUP / SUB_GROUP;
    let orders = |step: &Step| {
        matches!(*step, Step::Barrier { whole_group, is_local }
            if is_local == first.is_local && same_group && (whole_group || same_sub_group))
    };
    one != other
        && first.is_local == second.is_local
        && (same_group || !first.is_local)
        && (first.action != second.action || first.action == Action::Write)
        && these.start.max(those.start) < these.end.min(those.end)
        && !between.iter().any(orders)
}

fn has_race(steps: &[Step]) -> bool {
    let pairs = |count| (0..count).flat_map(move |one| (0..count).map(move |other| [one, other]));
    pairs(steps.len()).filter(|[early, late]| early <= late).any(|[early, late]| {
        let (Step::Access(first), Step::Access(second)) = (&steps[early], &steps[late]) else {
            return false;
        };
        pairs(ITEMS).any(|items| race(first, second, &steps[early..late], items))
    })
}

#[test]
fn a_race_is_found_if_and_only_if_there_is_one() {
    for seed in 0..200 {
        let is_racy = seed % 2 == 1;
        let random = &mut fastrand::Rng::with_seed(seed);
        // A long race-free start, then perhaps one step that spoils it, is the hardest to get right.
        let mut steps = Vec::new();
        while steps.len() < 12 {
            steps.push(random_step(random));
            if has_race(&steps) != (is_racy && steps.len() == 12) {
                steps.pop();
            }
        }
        let mut settings = Settings { batch_lanes: random.choice([GROUP, 256]), ..checking() };
        settings.profile.sub_group_size = SUB_GROUP as u32;
        let (source, range) = (source(&steps), Range::new(&[ITEMS]).with_local(&[GROUP]));
        let found = kinds(&findings(settings, &source, range, &[words(2400)]));
        assert_eq!(found.contains(&Kind::DataRace), is_racy, "seed {seed}:\n{source}");
    }
}
