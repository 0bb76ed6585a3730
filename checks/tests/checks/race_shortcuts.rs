//! The race check's quick ways lose nothing: each is tried just past its edge.

use refcl::{Argument, Finding, Kind, Range, Settings};

use crate::{checking, findings, kinds, words};

const LOCAL: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

/// Runs 32 by 16 work-items in groups of 8 by 8.
fn run(settings: Settings, body: &str) -> Vec<Finding> {
    let source = format!(
        "kernel void k(global int *out, global int *other, int width) {{
            local int tile[1024];
            int x = get_global_id(0), y = get_global_id(1), id = y * 32 + x;
            int me = get_local_id(1) * 8 + get_local_id(0);
            {body}
        }}"
    );
    let range = Range::new(&[32, 16]).with_local(&[8, 8]);
    findings(settings, &source, range, &[words(1 << 15), words(1), Argument::value(30i32)])
}

fn races(body: &str) -> bool {
    kinds(&run(checking(), body)).contains(&Kind::DataRace)
}

/// `@` in each body stands for the first text, with no race, and then for the second, with one.
fn assert_edges(cases: &[(&str, &str, &str)]) {
    for (body, free, racy) in cases {
        let [free, racy] = [free, racy].map(|it| body.replace('@', it).replace("LOCAL;", LOCAL));
        assert!(!races(&free), "{free}");
        assert!(races(&racy), "{racy}");
    }
}

#[test]
fn an_index_that_is_almost_a_work_items_own_is_checked() {
    assert_edges(&[
        ("out[y * @ + x] = id;", "32", "31"),
        ("out[2 * id] = out[2 * id + @];", "1", "2"),
        ("out[id] = out[id + @];", "512", "511"),
        ("out[id] = out[@];", "id", "511 - id"),
        ("vstore2((int2)id, 0, out + @ * id);", "2", "1"),
        ("if (x @ width) out[y * width + x] = id;", "<", "<="),
        ("if (x @ width) return; out[y * width + x] = id;", ">=", ">"),
        ("if (x < width @ y < 7) out[y * width + x] = id;", "&&", "||"),
        ("if (x - 1 < width @) out[y * width + x] = id;", "- 1", ""),
        ("if (x < width) out[y * width + x] = id; @", "", "other[0] = out[y * width + x];"),
        ("if (get_local_id(0) @ 0) out[y * 4 + get_group_id(0)] = id;", "==", "!="),
        ("out[@] = id;", "id", "me"),
        ("for (int i = 0; i @ width; i++) out[id * width + i] = id;", "<", "<="),
        ("int i; for (i = 0; i < 4; i++) {} out[id * 4] = id; out[id * 4 + i @] = id;", "- 1", ""),
        ("for (int i = id; i < 2000; i += @) out[i] = id;", "512", "511"),
        ("int at = (get_group_id(1) * 4 + get_group_id(0)) * 128; for (int i = at; i @ at + 128; i += 64) out[i + me] = id;", "<", "<="),
        ("int at = (get_group_id(1) * 4 + get_group_id(0)) * 256; for (int i = at; i < at + 128; i += @) out[i + me] = id;", "64", "63"),
        (
            "tile[me] = me; LOCAL;
             event_t copy = async_work_group_copy(out + 128 * (get_group_id(1) * 4 + get_group_id(0)), tile, @, 0);
             wait_group_events(1, &copy);",
            "128",
            "129",
        ),
        ("out[id * 16] = id; out[id * 16 + (16 * (id + other[0]) & @)] = id;", "15", "16"),
        ("tile[me * 16 + 15] = me; tile[me * 16 + (~(uint)other[0] >> @)] = me;", "28", "27"),
    ]);
}

#[test]
fn an_index_that_wraps_is_checked() {
    assert_edges(&[
        ("out[(@)id] = id;", "ushort", "uchar"),
        ("out[((uint)id << @) >> 20] = id;", "23", "24"),
        ("((global char *)out)[(ushort)(id * @)] = id;", "128", "256"),
        ("if ((char)(x + @) < 127) out[y * 31 + x] = id;", "96", "97"),
        (
            "int n = 0;
             for (char i = 120; i < @; i += 4) { out[256 + id * 8 + i] = id; if (++n == 3) break; }",
            "124",
            "127",
        ),
    ]);
}

#[test]
fn memory_with_a_second_name_is_checked() {
    let through_a_choice = "out[id] = id; if (id == 5) *(other[0] ? other : out + @) = 1;";
    let through_an_integer = "out[id] = id; if (id == 5) *(global int *)((ulong)out + 4 * @) = 1;";
    assert_edges(&[(through_a_choice, "5", "6"), (through_an_integer, "5", "6")]);

    let source = "kernel void k(global int *a, global int *b) {
        a[get_global_id(0)] = b[get_global_id(0) + 1];
    }";
    let both = words(65);
    let found = findings(checking(), source, Range::new(&[64]), &[both.clone(), both]);
    assert!(kinds(&found).contains(&Kind::DataRace));
}

#[test]
fn a_phase_ends_only_at_a_barrier_that_all_reach() {
    assert_edges(&[
        ("tile[me] = me; barrier(@); out[id] = tile[63 - me];", "CLK_LOCAL_MEM_FENCE", "0"),
        ("tile[me] = me; if (width @ 30) { LOCAL; } out[id] = tile[63 - me];", "==", "!="),
        (
            "for (int i = 0; i < 2; i++) { tile[me] = i; LOCAL; out[id] += tile[0]; @ }",
            "LOCAL;",
            "",
        ),
    ]);
    // The write has a phase of its own, but the others go on with theirs. Either may run first.
    let parted = "if (me < 32) { LOCAL; tile[me] = me; LOCAL; } else out[id] = tile[0];
                  if (me >= 32) { LOCAL; tile[me] = me; LOCAL; } else out[id] = tile[32];";
    assert!(races(&parted.replace("LOCAL;", LOCAL)));
}

#[test]
fn the_screen_passes_only_arrays_whose_elements_no_two_lanes_share() {
    assert_edges(&[
        ("tile[me ^ 1] = me; out[id] = tile[me ^ @];", "1", "2"),
        ("if (me < width + other[0]) tile[me] += tile[me + width + other[0] @];", "", "- 1"),
        ("tile[me ^ 1] = me; if (me == 63) tile[@] = me;", "62", "63"),
        ("if (me == 9) out[id] = tile[@]; tile[me ^ 1] = me;", "8", "9"),
        ("tile[me ^ 1] = me; ((local char *)tile)[4 * (me ^ 1) + @] = 1;", "3", "4"),
        // The second access lies across two elements of its own size.
        ("vstore2((int2)me, 2 * (me ^ 1), tile); vstore2((int2)me, 0, tile + 4 * (me ^ 1) + @);", "2", "3"),
        (
            "tile[me] = me; @ event_t copy = async_work_group_copy(out + 64 * (y / 8 * 4 + x / 8), tile, 64, 0);
             wait_group_events(1, &copy);",
            "LOCAL;",
            "",
        ),
    ]);
}

#[test]
fn an_async_copy_races_with_the_lane_that_makes_it() {
    let body = "global int *own = out + 64 * (y / 8 * 4 + x / 8);
        tile[me] = own[me] = me;
        barrier(@);
        event_t copy = async_work_group_copy(own, tile, 64, 0);
        wait_group_events(1, &copy);";
    assert_edges(&[(body, "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE")]);
}

/// A kernel whose atomic operations may synchronise is checked lane by lane.
#[test]
fn lanes_that_crowd_on_one_element_find_what_each_would_alone() {
    for seed in 0..60 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut body = String::new();
        for _ in 0..4 {
            let (from, to) = (random.choice([0, 0, 7, 16]).unwrap(), random.usize(..90));
            let element = random.choice(["tile[0]", "out[0]", "out[0]"]).unwrap();
            let value = random.choice(["1", "1", "me", "me / 3", "me == 20", "x / 8"]).unwrap();
            let access = match random.usize(..3) {
                0 => format!("out[1 + id] += {element} & 0"),
                _ => format!("{element} = {value}"),
            };
            body += &format!("if (me >= {from} && me < {to}) {access};\n");
            body += random.choice(["", "", "barrier(0);\n", "sub_group_barrier(3);\n"]).unwrap();
        }
        let mut settings = Settings { batch_lanes: random.choice([64, 256]), ..checking() };
        settings.profile.sub_group_size = random.choice([1, 8, 32, 64]).unwrap();
        let told = |end: &str| {
            let found = run(settings.clone(), &format!("{body}{end}"));
            // The advice is all that may differ.
            let text = |it: &Finding| it.to_string().replace(&*it.help, "");
            Vec::from_iter(found.iter().map(text))
        };
        let synchronising = "if (width < 0) out[1 + id] = atomic_inc(other);";
        assert_eq!(told(""), told(synchronising), "seed {seed}:\n{body}");
    }
}

/// Each work-item of a random launch writes and reads at a random sum of its ids.
#[test]
fn random_sums_of_ids_race_if_and_only_if_two_meet() {
    for seed in 0..300 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (local, groups) =
            ([(); 2].map(|()| random.i32(1..4)), [(); 2].map(|()| random.i32(1..3)));
        // Most launches are at the very edge, with factors that leave no room or one too few.
        let (mut factors, mut order, mut span) = ([0; 4], [0, 1, 2, 3], random.i32(1..3));
        if random.bool() {
            random.shuffle(&mut order);
        }
        let counts = [local[0], groups[0], local[1], groups[1]];
        for digit in order {
            let factor = span + random.choice([0, 0, 0, 0, 1, -1]).unwrap();
            span += factor * (counts[digit] - 1);
            factors[digit] = if random.usize(..8) == 0 { -factor } else { factor };
        }
        let limit = random.i32(1..8);
        let apart = random.choice([0, 1, 2, span - 1, span]).unwrap();
        let [a, b, c, d] = factors;
        let source = format!(
            "kernel void k(global int *out) {{
                int at = 500 + {a} * (int)get_local_id(0) + {b} * (int)get_group_id(0)
                    + {c} * (int)get_local_id(1) + {d} * (int)get_group_id(1);
                if (get_global_id(0) < {limit}) out[at] = out[at + {apart}];
            }}"
        );
        let global = [0, 1].map(|axis| local[axis] * groups[axis]);
        let items = (0..global[0].min(limit)).flat_map(|x| (0..global[1]).map(move |y| (x, y)));
        let places = Vec::from_iter(items.map(|(x, y)| {
            a * (x % local[0]) + b * (x / local[0]) + c * (y % local[1]) + d * (y / local[1])
        }));
        let meets = |(index, &one): (usize, &i32)| {
            places[..index].iter().any(|&other| one == other || (one - other).abs() == apart)
        };
        let [global, local] = [global, local].map(|sizes| sizes.map(|size| size as usize));
        let range = Range::new(&global).with_local(&local);
        let found = kinds(&findings(checking(), &source, range, &[words(2000)]));
        let is_racy = places.iter().enumerate().any(meets);
        assert_eq!(found.contains(&Kind::DataRace), is_racy, "seed {seed}:\n{source}");
    }
}
