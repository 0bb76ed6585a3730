//! The pipe functions. That a packet's pointer has the pipe's type is for a front end to check.

use super::*;
use crate::PipeFn::*;
use refcl_builtins::collective::Team;
use refcl_builtins::types::Permission::{ReadOnly, WriteOnly};

pub(super) fn declare(table: &mut Table) {
    let id = Shape::ReserveId;
    for (verb, pipe, packet) in [
        ("read", Shape::Pipe(&[ReadOnly]), pointer(WRITABLE, Pointee::Any)),
        ("write", Shape::Pipe(&[WriteOnly]), const_pointer(WRITABLE, Pointee::Any)),
    ] {
        let mut pipes = table.plain().needs(Capability::FeaturePipes);
        pipes.add(format!("{verb}_pipe"), Builtin::Pipe(MoveNext), INT, &[pipe, packet]);
        pipes.add(
            format!("{verb}_pipe"),
            Builtin::Pipe(MoveReserved),
            INT,
            &[pipe, id, UINT, packet],
        );
        for (prefix, team) in [
            ("", None),
            ("work_group_", Some(Team::WorkGroup)),
            ("sub_group_", Some(Team::SubGroup)),
        ] {
            let (reserve, commit) = (Builtin::Pipe(Reserve(team)), Builtin::Pipe(Commit(team)));
            // No kernel has a pipe to pass unless the device has pipes.
            let is_for_sub_groups = team == Some(Team::SubGroup);
            let needed =
                if is_for_sub_groups { Capability::Subgroups } else { Capability::FeaturePipes };
            let mut teams = table.plain().since(Version::V2_0).needs(needed);
            teams.add(format!("{prefix}reserve_{verb}_pipe"), reserve, id, &[pipe, UINT]);
            teams.add(format!("{prefix}commit_{verb}_pipe"), commit, VOID, &[pipe, id]);
        }
    }
    let either = Shape::Pipe(&[ReadOnly, WriteOnly]);
    let mut pipes = table.plain().needs(Capability::FeaturePipes);
    pipes.add("get_pipe_num_packets", Builtin::Pipe(Packets), UINT, &[either]);
    pipes.add("get_pipe_max_packets", Builtin::Pipe(Capacity), UINT, &[either]);
    pipes.add("is_valid_reserve_id", Builtin::Pipe(IsValid), BOOL, &[id]);
}
