//! Accesses whose lanes are judged all at once still show a fault in any one lane.

use refcl::{Kind, Range};

use crate::{checking, findings, words};

/// The kind and the count of each finding of one group of 64.
fn found(body: &str) -> Vec<(Kind, u64)> {
    let source = format!(
        "typedef struct {{ long a, b; }} Pair;
        kernel void k(global int *out, global int *zero) {{
            local int tile[8][9];
            int me = get_local_id(0);
            {body}
        }}"
    );
    let range = Range::new(&[64]).with_local(&[64]);
    let found = findings(checking(), &source, range, &[words(64), words(1)]);
    found.iter().map(|finding| (finding.kind, finding.count)).collect()
}

#[test]
fn a_watched_access_is_in_bounds_only_if_every_lane_is() {
    // Nothing is known of `zero[0]` beforehand, so the race check watches these.
    for (index, outside) in
        [("me", 0), ("me + 1", 1), ("me - 1", 1), ("63 - me", 0), ("64 - me", 1)]
    {
        let expected = Vec::from_iter((outside > 0).then_some((Kind::OutOfBounds, outside)));
        assert_eq!(found(&format!("out[{index} + zero[0]] = me;")), expected, "{index}");
    }
    // The lanes' indices are neighbours but for a wrap, and the first is in bounds.
    let wrapping = "(out - 0x7FFFFFE0L)[(int)(0x7FFFFFE0u + me + zero[0])] = me;";
    assert_eq!(found(wrapping), [(Kind::OutOfBounds, 32)]);
}

#[test]
fn one_undefined_element_of_a_padded_tile_is_found() {
    let read = |column: &str| {
        found(&format!(
            "tile[me / 8][me % 8] = me; barrier(CLK_LOCAL_MEM_FENCE);
             out[me] = tile[me % 8][{column}];"
        ))
    };
    assert_eq!(read("me / 8"), []);
    assert_eq!(read("me / 8 + (me == 63)"), [(Kind::Uninitialized, 1)]);
}

#[test]
fn only_a_running_lanes_inner_index_counts() {
    let write = |lanes| found(&format!("if (me < {lanes}) tile[0][me] = me;"));
    assert_eq!((write(9), write(10)), (vec![], vec![(Kind::OutOfBounds, 1)]));
}

#[test]
fn a_copy_between_private_structs_keeps_what_is_undefined() {
    let read = |member| {
        found(&format!(
            "Pair all[2], one; all[me & 1].a = me; one = all[me & 1]; out[me] = one.{member};"
        ))
    };
    assert_eq!((read("a"), read("b")), (vec![], vec![(Kind::Uninitialized, 64)]));
}
