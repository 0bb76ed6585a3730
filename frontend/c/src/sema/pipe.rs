//! The types of pipes, and the packets that their functions take.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::Permission;

use super::tree::Expr;
use super::types::{Kind, Type};
use super::{Checked, Checker};
use crate::source::Location;

impl Checker<'_> {
    pub(super) fn pipe_type(
        &mut self,
        packet: Type,
        access: Option<Permission>,
        at: Location,
    ) -> Checked<Type> {
        self.require(Capability::FeaturePipes, |_| "a pipe".to_owned(), at)?;
        if access == Some(Permission::ReadWrite) {
            return self.fail(at, "a pipe is 'read_only' or 'write_only', and cannot be both");
        }
        let is_data = matches!(packet.kind, Kind::Numbers(..) | Kind::Record(_) | Kind::Array(..));
        if !is_data || self.types().size(packet).is_none() {
            return self.fail(at, format!("there can be no pipe of {}", self.quote(packet)));
        }
        Ok(self.program.types.pipe_of(packet, access.unwrap_or(Permission::ReadOnly)))
    }

    /// Checks a builtin's call, in case it is one of `read_pipe` or `write_pipe`.
    pub(super) fn check_packet(&mut self, arguments: &[Expr]) -> Checked<()> {
        let [pipe, .., pointer] = arguments else { return Ok(()) };
        let (Some(packet), Some(given)) =
            (self.types().packet(pipe.ty), self.types().pointee(pointer.ty))
        else {
            return Ok(());
        };
        let problem = if !self.types().compatible(packet, given) {
            let (packet, given) = (self.quote(packet), self.quote(given.unqualified()));
            format!("the pipe's packets have type {packet}, but this points to {given}")
        } else if given.is_read_only()
            && matches!(pipe.ty.kind, Kind::Pipe(_, Permission::ReadOnly))
        {
            format!("a packet cannot be read into {}", self.quote(given))
        } else {
            return Ok(());
        };
        self.fail(pointer.location, problem)
    }
}
