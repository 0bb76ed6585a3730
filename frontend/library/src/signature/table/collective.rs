//! The work-item functions, and the collective functions of work-groups and sub-groups.

use super::*;
use crate::CollectiveFn::{self, *};
use crate::{BallotFn, Combiner, Extent, Members, Participants, WorkItemFn};
use refcl_builtins::collective::Team;

const WIDE: &[Arithmetic] = &[Int, UInt, Long, ULong, Float, Double, Half];
const WIDE_INTEGERS: &[Arithmetic] = &[Int, UInt, Long, ULong];
const NARROW: &[Arithmetic] = &[Char, UChar, Short, UShort];

type Combiners = &'static [(&'static str, Combiner)];
const BASIC: Combiners = &[("add", Combiner::Add), ("min", Combiner::Min), ("max", Combiner::Max)];
const PRODUCT: Combiners = &[("mul", Combiner::Mul)];
const BITWISE: Combiners = &[("and", Combiner::And), ("or", Combiner::Or), ("xor", Combiner::Xor)];
const LOGICAL: Combiners = &[
    ("logical_and", Combiner::LogicalAnd),
    ("logical_or", Combiner::LogicalOr),
    ("logical_xor", Combiner::LogicalXor),
];

pub(super) fn declare(table: &mut Table) {
    work_items(table);
    work_groups(table);
    whole_sub_groups(table);
    active_arithmetic(table);
    active_exchanges(table);
    intel_shuffles(table);
    ballots(table);
}

fn work_items(table: &mut Table) {
    use WorkItemFn::*;
    let mut all = table.plain();
    all.add("get_work_dim", Builtin::WorkItem(Dimensions), UINT, &[]);
    all.add("get_global_id", Builtin::WorkItem(GlobalId), SIZE_T, &[UINT]);
    all.add("get_global_size", Builtin::WorkItem(GlobalSize), SIZE_T, &[UINT]);
    all.add("get_global_offset", Builtin::WorkItem(GlobalOffset), SIZE_T, &[UINT]);
    all.add("get_local_id", Builtin::WorkItem(LocalId), SIZE_T, &[UINT]);
    all.add("get_local_size", Builtin::WorkItem(LocalSize), SIZE_T, &[UINT]);
    all.add("get_group_id", Builtin::WorkItem(GroupId), SIZE_T, &[UINT]);
    all.add("get_num_groups", Builtin::WorkItem(GroupCount), SIZE_T, &[UINT]);
    all.add("get_enqueued_local_size", Builtin::WorkItem(EnqueuedLocalSize), SIZE_T, &[UINT]);
    all.add("get_global_linear_id", Builtin::WorkItem(GlobalLinearId), SIZE_T, &[]);
    all.add("get_local_linear_id", Builtin::WorkItem(LocalLinearId), SIZE_T, &[]);

    let mut sub_groups = table.plain().needs(Capability::Subgroups);
    for (name, function) in [
        ("get_sub_group_size", SubGroupSize),
        ("get_max_sub_group_size", MaxSubGroupSize),
        ("get_num_sub_groups", SubGroupCount),
        ("get_enqueued_num_sub_groups", EnqueuedSubGroupCount),
        ("get_sub_group_id", SubGroupId),
        ("get_sub_group_local_id", SubGroupLocalId),
    ] {
        sub_groups.add(name, Builtin::WorkItem(function), UINT, &[]);
    }
}

fn work_groups(table: &mut Table) {
    let who = Participants::Whole(Team::WorkGroup);
    let needs = Capability::FeatureWorkGroupCollectives;
    votes(&mut table.plain().needs(needs), "work_group", who);
    let numbers = &mut table.family(WIDE, SCALAR).needs(needs);
    reductions(numbers, "work_group", BASIC, who);
    for dimensions in 1..=3 {
        let parameters = &[T, SIZE_T, SIZE_T, SIZE_T][..=dimensions];
        numbers.add("work_group_broadcast", Builtin::Collective(Broadcast, who), T, parameters);
    }
    for (elements, combiners) in [(WIDE, PRODUCT), (WIDE_INTEGERS, BITWISE), (&[Int], LOGICAL)] {
        let mut family =
            table.family(elements, SCALAR).needs(Capability::WorkGroupUniformArithmetic);
        reductions(&mut family, "work_group", combiners, who);
    }
}

fn whole_sub_groups(table: &mut Table) {
    use Capability::{SubgroupExtendedTypes, Subgroups};
    let who = Participants::Whole(Team::SubGroup);
    let broadcast = |family: &mut Family| {
        family.add("sub_group_broadcast", Builtin::Collective(Broadcast, who), T, &[T, UINT]);
    };
    votes(&mut table.plain().needs(Subgroups), "sub_group", who);
    for (elements, needs) in [(WIDE, Subgroups), (NARROW, SubgroupExtendedTypes)] {
        let numbers = &mut table.family(elements, SCALAR).needs(needs);
        reductions(numbers, "sub_group", BASIC, who);
        broadcast(numbers);
    }
    broadcast(&mut table.family(NUMBERS, VECTORS).needs(SubgroupExtendedTypes));
}

fn active_arithmetic(table: &mut Table) {
    for (elements, combiners) in
        [(NUMBERS, BASIC), (NUMBERS, PRODUCT), (INTEGERS, BITWISE), (&[Int], LOGICAL)]
    {
        let mut family =
            table.family(elements, SCALAR).needs(Capability::SubgroupNonUniformArithmetic);
        reductions(&mut family, "sub_group_non_uniform", combiners, Participants::Active);
        let mut family = family.needs(Capability::SubgroupClusteredReduce);
        for &(name, combiner) in combiners {
            let reduce = active(Combine(Extent::Cluster, combiner));
            family.add(format!("sub_group_clustered_reduce_{name}"), reduce, T, &[T, UINT]);
        }
    }
}

fn active_exchanges(table: &mut Table) {
    use Capability::*;
    let voting = &mut table.plain().needs(SubgroupNonUniformVote);
    votes(voting, "sub_group_non_uniform", Participants::Active);
    voting.add("sub_group_elect", active(Elect), INT, &[]);

    let mut add = |needs, name: &'static str, function, result, parameters: &[Shape]| {
        table.family(NUMBERS, SCALAR).needs(needs).add(name, active(function), result, parameters);
    };
    add(SubgroupNonUniformVote, "sub_group_non_uniform_all_equal", AllEqual, INT, &[T]);
    add(SubgroupBallot, "sub_group_broadcast_first", ReadFirst, T, &[T]);
    add(SubgroupShuffle, "sub_group_shuffle", Read, T, &[T, UINT]);
    add(SubgroupShuffle, "sub_group_shuffle_xor", ReadXor, T, &[T, UINT]);
    add(SubgroupShuffleRelative, "sub_group_shuffle_up", ReadBelow, T, &[T, UINT]);
    add(SubgroupShuffleRelative, "sub_group_shuffle_down", ReadAbove, T, &[T, UINT]);
    add(SubgroupRotate, "sub_group_rotate", Rotate, T, &[T, INT]);
    add(SubgroupRotate, "sub_group_clustered_rotate", Rotate, T, &[T, INT, UINT]);

    let mut numbers = table.family(NUMBERS, ALL_WIDTHS).needs(SubgroupBallot);
    numbers.add("sub_group_non_uniform_broadcast", active(Broadcast), T, &[T, UINT]);
}

/// These are only a part of `cl_intel_subgroups`, so they come with sub-groups themselves.
fn intel_shuffles(table: &mut Table) {
    let mut numbers = table.family(NUMBERS, ALL_WIDTHS).needs(Capability::Subgroups);
    numbers.add("intel_sub_group_shuffle", active(Read), T, &[T, UINT]);
    numbers.add("intel_sub_group_shuffle_xor", active(ReadXor), T, &[T, UINT]);
    numbers.add("intel_sub_group_shuffle_up", active(ReadBelowInPair), T, &[T, T, UINT]);
    numbers.add("intel_sub_group_shuffle_down", active(ReadAboveInPair), T, &[T, T, UINT]);
}

fn ballots(table: &mut Table) {
    use BallotFn::*;
    let ballot = vector(UInt, 4);
    let mut family = table.plain().needs(Capability::SubgroupBallot);
    let mut add = |name: &'static str, function, result, parameters: &[Shape]| {
        family.add(name, Builtin::Ballot(function), result, parameters);
    };
    add("sub_group_ballot", Vote, ballot, &[INT]);
    add("sub_group_inverse_ballot", Bit, INT, &[ballot]);
    add("sub_group_ballot_bit_extract", Bit, INT, &[ballot, UINT]);
    add("sub_group_ballot_bit_count", Count(Members::All), UINT, &[ballot]);
    add("sub_group_ballot_inclusive_scan", Count(Members::LessEqual), UINT, &[ballot]);
    add("sub_group_ballot_exclusive_scan", Count(Members::Less), UINT, &[ballot]);
    add("sub_group_ballot_find_lsb", Lowest, UINT, &[ballot]);
    add("sub_group_ballot_find_msb", Highest, UINT, &[ballot]);
    add("get_sub_group_eq_mask", Mask(Members::Equal), ballot, &[]);
    add("get_sub_group_lt_mask", Mask(Members::Less), ballot, &[]);
    add("get_sub_group_le_mask", Mask(Members::LessEqual), ballot, &[]);
    add("get_sub_group_gt_mask", Mask(Members::Greater), ballot, &[]);
    add("get_sub_group_ge_mask", Mask(Members::GreaterEqual), ballot, &[]);
}

fn active(function: CollectiveFn) -> Builtin {
    Builtin::Collective(function, Participants::Active)
}

fn votes(family: &mut Family, prefix: &str, who: Participants) {
    for (name, combiner) in [("all", Combiner::LogicalAnd), ("any", Combiner::LogicalOr)] {
        let vote = Builtin::Collective(Combine(Extent::All, combiner), who);
        family.add(format!("{prefix}_{name}"), vote, INT, &[INT]);
    }
}

/// Adds the reduction and both scans of each combiner.
fn reductions(family: &mut Family, prefix: &str, combiners: Combiners, who: Participants) {
    for (kind, extent) in [
        ("reduce", Extent::All),
        ("scan_inclusive", Extent::UpToSelf),
        ("scan_exclusive", Extent::BeforeSelf),
    ] {
        for &(name, combiner) in combiners {
            let builtin = Builtin::Collective(Combine(extent, combiner), who);
            family.add(format!("{prefix}_{kind}_{name}"), builtin, T, &[T]);
        }
    }
}
