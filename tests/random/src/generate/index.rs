//! Work-item ids, and array indices in the patterns that the engine treats specially.

use super::Generator;
use crate::choice::{Chooser, weighted};
use crate::types::Type;

/// No loop's counter gets above this inside the loop.
pub(super) const MAX_COUNTER: usize = 12;

impl Generator {
    /// A call of a work-item function, now and then for a dimension that the launch lacks.
    pub(super) fn query(&mut self, depth: usize) -> String {
        let varying = !self.scope.position.wants_uniform;
        let dimension = weighted!(self;
            8 => self.random.usize(..self.case.global.len()).to_string(),
            1 => self.random.usize(..3).to_string(),
            1, if depth > 0 => self.index(3, depth - 1),
        );
        let shared = ["group_id", "local_size", "global_size", "num_groups", "global_offset"];
        let newer = ["global_linear_id", "local_linear_id", "sub_group_id", "sub_group_local_id"];
        weighted!(self;
            8, if varying => format!("get_{}_id({dimension})", self.pick(&["global", "local"])),
            5 => format!("get_{}({dimension})", self.pick(&shared)),
            1 => "get_work_dim()".into(),
            2, if varying && self.case.is_extended => format!("get_{}()", self.pick(&newer)),
            1, if self.case.is_extended => format!("get_enqueued_local_size({dimension})"),
        )
    }

    /// An integer from 0 to just below `length`.
    pub(super) fn index(&mut self, length: usize, depth: usize) -> String {
        let (last, varying) = (length - 1, !self.scope.position.wants_uniform);
        let (pattern, most) = self.pattern(2);
        let shift = self.random.usize(1..6);
        weighted!(self;
            3 => self.random.usize(..length).to_string(),
            12, if most <= last => pattern,
            1, if most <= last => format!("({most} - {pattern})"),
            2 => format!("({pattern} % {length})"),
            1 => format!("min((uint){pattern}, {}u)", last.min(most / 2)),
            1 => format!("clamp((int){pattern} - {shift}, 0, {})", last.min(most)),
            1 => format!("({pattern} & {})", (1usize << length.ilog2()) - 1),
            3, if depth > 0 => format!("({} % {length})", self.value(Type::UINT, depth - 1)),
            1, if depth > 0 && varying => {
                format!("({} % {length})", self.uniformly(|it| it.value(Type::ULONG, depth - 1)))
            },
        )
    }

    /// Arithmetic on ids and counters that is never negative, and its greatest value.
    fn pattern(&mut self, depth: usize) -> (String, usize) {
        let varying = !self.scope.position.wants_uniform;
        let counters = self.scope.position.counters.clone();
        let axis = self.random.usize(..self.case.global.len());
        let (global, local) = (self.case.global[axis], self.case.local[axis]);
        let small = self.pick(&[1, 1, 2, 2, 3, 4, 7, 16]);
        if depth == 0 || self.one_in(3) {
            let global_id = match self.case.offset[axis] {
                0 => format!("get_global_id({axis})"),
                _ => format!("(get_global_id({axis}) - get_global_offset({axis}))"),
            };
            return weighted!(self;
                4, if varying => ("gid".into(), self.items() - 1),
                2, if varying => ("lid".into(), self.group_size() - 1),
                3, if varying => (global_id, global - 1),
                2, if varying => (format!("get_local_id({axis})"), local - 1),
                1 => (format!("get_group_id({axis})"), global / local),
                5, if varying && !counters.is_empty() => (self.pick(&counters), MAX_COUNTER),
            );
        }
        let (text, most) = self.pattern(depth - 1);
        weighted!(self;
            3 => (format!("({text} + {small})"), most + small),
            2 => (format!("({text} * {small})"), most * small),
            1 => (format!("({text} / {small})"), most / small),
            1 => (format!("({text} << 1)"), most << 1),
            1 => (format!("({text} ^ 1)"), most | 1),
            2 => (format!("({}){text}", self.pick(&["int", "uint", "long", "uchar"])), most),
            3 => {
                let (other, other_most) = self.pattern(depth - 1);
                (format!("({text} + {other})"), most + other_most)
            },
        )
    }
}
