//! The probes that a check has put in a kernel, each with what it is for.

use refcl_ir::{Op, ProbeId};

/// Every observer sees every probe, so each check takes its ids from a range of its own.
#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum ProbeRange {
    Uninitialized = 0x8000_0000,
    NonFinite = 0xc000_0000,
}

#[derive(Debug)]
pub struct Probes<Role> {
    first: u32,
    roles: Vec<Role>,
}

impl<Role> Probes<Role> {
    pub fn new(range: ProbeRange) -> Self {
        Self { first: range as u32, roles: Vec::new() }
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
