//! `OpReadClockKHR`, which is a builtin of OpenCL C for each scope and each type of result.

use refcl_ir::Values;
use spirv::{Op, Scope};

use super::{Body, Operation};
use crate::error::{Result, bail};

impl Body<'_, '_> {
    pub(super) fn clock(&mut self, operation: &Operation) -> Result<Option<Values>> {
        if operation.op != Op::ReadClockKHR {
            return Ok(None);
        }
        let [scope] = operation.first()?;
        let scope = match Scope::from_u32(self.reader.number(scope)? as u32) {
            Some(Scope::Device) => "device",
            Some(Scope::Workgroup) => "work_group",
            Some(Scope::Subgroup) => "sub_group",
            _ => bail!("a clock's scope must be Device, Workgroup or Subgroup"),
        };
        let halves = if operation.ty.parts == 2 { "_hilo" } else { "" };
        Ok(Some(self.call_by_name(&format!("clock_read{halves}_{scope}"), &[])?.0))
    }
}
