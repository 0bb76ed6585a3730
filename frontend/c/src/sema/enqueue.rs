//! The builtins that take a block: `enqueue_kernel`, and the questions about a block's launches.

use refcl_builtins::capability::Capability;
use refcl_builtins::types::{AddressSpace, Arithmetic};
use refcl_ir::ParameterKind;
use refcl_ir::queue::QueueCall;
use refcl_library::{EnqueueType, Overload};

use super::call::wrong_count;
use super::tree::{Expr, ExprKind, FunctionId, Kernel, KernelParameter};
use super::types::{Kind, Type};
use super::{Checked, Checker, check_all, valid};
use crate::source::Location;
use crate::syntax::ast;

const UINT: Type = Type::scalar(Arithmetic::UInt);
const RANGE: Type = Type::new(Kind::Enqueue(EnqueueType::Range));

/// Whether it is a queue or an event of one, which can be compared.
pub(super) fn is_handle(ty: Type) -> bool {
    matches!(ty.kind, Kind::Enqueue(EnqueueType::Queue | EnqueueType::Event))
}

impl Checker<'_> {
    /// None if there is no such builtin of this name.
    pub(super) fn block_builtin(
        &mut self,
        name: &str,
        arguments: &[ast::Expr],
        at: Location,
    ) -> Option<Checked<Expr>> {
        let has_sub_groups =
            self.has(Capability::Subgroups) || self.has(Capability::FeatureSubgroups);
        let query = match name {
            "enqueue_kernel" => None,
            "get_kernel_work_group_size" => Some(QueueCall::MaxGroupSize),
            "get_kernel_preferred_work_group_size_multiple" => Some(QueueCall::GroupSizeMultiple),
            _ if !has_sub_groups => return None,
            "get_kernel_sub_group_count_for_ndrange" => Some(QueueCall::SubGroupCount),
            "get_kernel_max_sub_group_size_for_ndrange" => Some(QueueCall::MaxSubGroupSize),
            _ => return None,
        };
        let allowed = self.require(Capability::FeatureDeviceEnqueue, |_| format!("'{name}'"), at);
        Some(allowed.and_then(|()| self.values(arguments)).and_then(|arguments| match query {
            Some(query) => self.block_query(name, query, arguments, at),
            None => self.enqueue_kernel(arguments, at),
        }))
    }

    fn block_query(
        &mut self,
        name: &str,
        query: QueueCall,
        mut arguments: Vec<Expr>,
        at: Location,
    ) -> Checked<Expr> {
        let has_range = matches!(query, QueueCall::SubGroupCount | QueueCall::MaxSubGroupSize);
        let expected = 1 + usize::from(has_range);
        if arguments.len() != expected {
            return self.fail(at, wrong_count(name, &expected.to_string(), arguments.len()));
        }
        self.launchable(arguments.remove(expected - 1))?;
        let range = check_all(arguments.into_iter().map(|it| self.convert(it, RANGE)))?;
        Ok(Expr::new(ExprKind::Builtin(Overload::of_block_query(query).into(), range), UINT, at))
    }

    fn enqueue_kernel(&mut self, mut arguments: Vec<Expr>, at: Location) -> Checked<Expr> {
        let position = arguments.iter().position(|it| matches!(it.ty.kind, Kind::Block(_)));
        let Some(position @ (3 | 6)) = position else {
            return self
                .fail(at, "'enqueue_kernel' needs a block as its fourth or seventh argument");
        };
        let sizes = arguments.split_off(position + 1);
        let (function, captures) = self.launchable(arguments.remove(position))?;
        let expected = self.program.functions[function].signature.parameters.len() - captures.len();
        if sizes.len() != expected {
            let given = sizes.len();
            let rule = "each parameter of the block needs a size";
            return self.fail(at, format!("{rule}: it has {expected}, and this gives {given}"));
        }

        let event = Type::new(Kind::Enqueue(EnqueueType::Event)).in_space(AddressSpace::Generic);
        let mut listed = event;
        listed.qualifiers.is_const = true;
        let [list, place] = [listed, event].map(|it| self.program.types.pointer_to(it));
        let queue = Type::new(Kind::Enqueue(EnqueueType::Queue));
        let types = [queue, Type::INT, RANGE, UINT, list, place];
        arguments.extend(types[position..].iter().map(|&ty| Expr::constant(0, ty, at)));
        let mut operands =
            check_all(arguments.into_iter().zip(types).map(|(it, ty)| self.convert(it, ty)))?;
        for size in sizes {
            let size = self.require_integer(size, "the size of local memory")?;
            operands.push(self.with_element(size, Arithmetic::ULong));
        }
        self.make_kernel(function, expected)?;
        operands.extend(captures);
        Ok(Expr::new(ExprKind::Enqueue(function, operands), Type::INT, at))
    }

    /// Checks that a block can be a kernel, and gives its function and what it has captured.
    fn launchable(&mut self, block: Expr) -> Checked<(FunctionId, Vec<Expr>)> {
        let at = block.location;
        let (function, captures) = self.block_parts(block)?;
        let signature = &self.program.functions[function].signature;
        let is_local_memory = |&ty: &Type| {
            let pointee = self.types().pointee(ty);
            ty.is_error()
                || pointee.is_some_and(|it| it.is_void() && it.space() == AddressSpace::Local)
        };
        let written = &signature.parameters[..signature.parameters.len() - captures.len()];
        if !valid(signature.result)?.is_void() {
            self.fail(at, "a block that is to be enqueued must return 'void'")
        } else if !written.iter().all(is_local_memory) {
            self.fail(at, "a block that is to be enqueued can take only 'local void *'")
        } else {
            Ok((function, captures))
        }
    }

    /// The block's first `written` parameters are its own, and the rest are what it captures.
    fn make_kernel(&mut self, function: FunctionId, written: usize) -> Checked<()> {
        let types = self.program.functions[function].signature.parameters.iter();
        let parameters = check_all(types.enumerate().map(|(index, &ty)| {
            let kind = match self.types().pointee(ty).map(Type::space) {
                _ if index < written => ParameterKind::Pointer(AddressSpace::Local),
                Some(AddressSpace::Constant) => ParameterKind::Pointer(AddressSpace::Constant),
                // One that leads to private or local memory is reported as it is enqueued.
                Some(_) => ParameterKind::Pointer(AddressSpace::Global),
                None => self.kind_of_value(ty)?,
            };
            Ok(KernelParameter { type_name: self.types().spell_bare(ty), kind })
        }))?;
        let uniform_groups = self.options.uniform_groups == Some(true);
        self.program.functions[function].kernel =
            Some(Kernel { parameters, uniform_groups, is_block: true, ..Kernel::default() });
        Ok(())
    }
}
