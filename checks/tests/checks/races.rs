//! The class of each race, and what follows from it.

use refcl::{ExplainOptions, Finding, Profile, RaceClass, Range, Settings, Severity};

use crate::{checking, findings, words};

/// The race of two groups of 64.
fn race(settings: Settings, body: &str) -> Finding {
    let source = format!(
        "kernel void k(global int *all) {{
            local int tile[64];
            int me = get_local_id(0), value = 0;
            global int *own = all + 64 * get_group_id(0);
            {body}
        }}"
    );
    let mut found =
        findings(settings, &source, Range::new(&[128]).with_local(&[64]), &[words(128)]);
    found.sort_by_key(|finding| finding.severity);
    found.into_iter().next().unwrap_or_else(|| panic!("nothing is found in {body}"))
}

const EXCHANGE: &str =
    "do { value = seen; seen = atomic_cmpxchg(all, value, value + 1); } while (seen != value);";
const LOCAL: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

#[test]
fn each_race_has_its_class_in_whatever_form_the_kernel_runs() {
    use RaceClass::*;
    let cases = [
        (MissingBarrier, "tile[me] = me; own[me] = tile[63 - me];".into()),
        (LockStep, "tile[me] = me; own[me] = tile[me ^ 1];".into()),
        (SharedElement, "tile[0] = me;".into()),
        (BetweenGroups, "value = all[127 - get_global_id(0)];\n own[me] = value + me;".into()),
        (MissingFence, format!("own[me] = me; {LOCAL}\n tile[me] = own[63 - me];")),
        (SameValue, "tile[0] = 7;".into()),
        (ReadBeforeBarrier, format!("tile[me] = own[me]; {LOCAL}\n own[63 - me] = tile[me];")),
        // Nothing needs the value before the barrier, so the read may still be under way.
        (MissingFence, format!("value = own[me]; {LOCAL}\n own[63 - me] = value;")),
        // A harmless read must not hide one that follows the barrier.
        (
            MissingBarrier,
            format!("tile[me] = own[0]; {LOCAL}\n tile[me] = own[0];\n if (me == 63) own[0] = 1;"),
        ),
        (SeedsExchange, format!("int seen = all[0];\n {EXCHANGE}")),
        (PlainAndAtomic, format!("if (me) return; int seen = all[0]; own[1] = seen;\n {EXCHANGE}")),
    ];
    let folder = tempfile::tempdir().unwrap();
    let explain =
        ExplainOptions { stats_json: Some(folder.path().join("counts")), ..Default::default() };
    for settings in [checking(), Settings { explain, ..checking() }] {
        for (class, body) in &cases {
            let found = race(settings.clone(), body);
            assert_eq!(found.class, Some(*class), "{body}\n{found}");
            assert!(found.place.message.ends_with(&format!("({class})")), "{found}");
            assert_eq!(found.severity == Severity::Warning, class.is_harmless(), "{found}");
        }
    }
}

#[test]
fn a_promise_of_lock_step_excuses_only_races_within_a_sub_group() {
    let promising =
        || Settings { profile: Profile { lock_step: true, ..Profile::default() }, ..checking() };
    let severity =
        |other| race(promising(), &format!("tile[me] = me; own[me] = tile[{other}];")).severity;
    assert_eq!(["me ^ 1", "(me + 1) % 64"].map(severity), [Severity::Warning, Severity::Error]);
}

#[test]
fn a_write_that_overtakes_the_last_iterations_read_asks_for_a_barrier_at_the_end() {
    let body = format!(
        "for (int i = 0; i < 2; i++) {{ tile[me] = i; {LOCAL}\n value += tile[63 - me]; }} own[me] = value;"
    );
    assert!(race(checking(), &body).help.ends_with("at the end of the loop"));
}
