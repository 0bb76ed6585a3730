//! The probes that a check has put in a kernel, each with what it is for.

use refcl_ir::{Function, Op, ProbeId};

#[derive(Debug)]
pub struct Probes<Role> {
    first: u32,
    roles: Vec<Role>,
}

impl<Role> Probes<Role> {
    /// Every observer sees every probe, so their ids must differ. Each earlier probe is one of the
    /// kernel's instructions, so none has an id as high as their count.
    pub fn new(kernel: &Function) -> Self {
        Self { first: kernel.insts.len() as u32, roles: Vec::new() }
    }

    pub fn add(&mut self, role: Role) -> Op {
        let id = ProbeId::from_u32(self.first + self.roles.len() as u32);
        self.roles.push(role);
        Op::Probe(id)
    }

    /// None for a probe of someone else's.
    pub fn role(&self, id: ProbeId) -> Option<&Role> {
        self.roles.get(id.as_u32().checked_sub(self.first)? as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.roles.is_empty()
    }
}
