//! A function's parameters and blocks.
//!
//! Blocks are lowered in reverse postorder, so a value is defined before it is used wherever the
//! compiler put them, and those that nothing reaches are never read. A block's `OpPhi` become its
//! parameters before any block is lowered, and each jump to it brings their values.

use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{self as ir, Block, Case, Edge, Function, Terminator, Values};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{FunctionControl, FunctionParameterAttribute, Op};

use super::Body;
use crate::error::{Error, Result, bail, ensure};
use crate::reader::Declared;
use crate::words::{self, Id, Instruction};

/// The blocks of a function, by their labels.
#[derive(Default)]
struct Blocks<'a> {
    code: FxHashMap<Id, &'a [Instruction<'a>]>,
    lowered: FxHashMap<Id, Block>,
    /// What a jump from the first block gives to each `OpPhi` of the second.
    arguments: FxHashMap<(Id, Id), Vec<Id>>,
}

impl<'a> Body<'_, 'a> {
    pub fn function(mut self, declared: &Declared<'a>) -> Result<Function> {
        self.enter_function(declared);
        self.follows_source = self.is_unoptimised(declared);
        let outcome = self.receive_parameters(declared).and_then(|()| self.blocks(declared.body));
        if let Err(error) = outcome {
            let source = &self.reader.module.source;
            let error = error.within(format_args!("in '{}'", self.builder.function.name));
            return Err(error.located(source.location(self.builder.site.span)));
        }
        self.leave_function();
        Ok(self.builder.function)
    }

    /// Without optimisation, clang forbids inlining and keeps each parameter in a variable.
    fn is_unoptimised(&self, declared: &Declared) -> bool {
        use FunctionParameterAttribute::{ByVal, Sret};
        let control = FunctionControl::from_bits_retain(declared.control);
        let operands = |op, index| -> FxHashSet<Id> {
            let code = declared.body.iter().filter(|inst| inst.op == op);
            code.filter_map(|inst| inst.operands.get(index).copied()).collect()
        };
        let keeps_parameters = || {
            let variables = operands(Op::Variable, 1);
            let stores = declared.body.iter().filter(|inst| inst.op == Op::Store);
            let kept: FxHashSet<Id> = (stores.filter_map(|inst| inst.first().ok()))
                .filter_map(|[place, value]| variables.contains(&place).then_some(value))
                .collect();
            let is_in_memory =
                |id| [ByVal, Sret].iter().any(|&it| self.reader.index.has_attribute(id, it));
            !kept.is_empty()
                && declared.parameters.iter().all(|&(id, _)| kept.contains(&id) || is_in_memory(id))
        };
        control.contains(FunctionControl::OPT_NONE_EXT)
            || control.contains(FunctionControl::DONT_INLINE) && keeps_parameters()
    }

    fn receive_parameters(&mut self, declared: &Declared) -> Result<()> {
        let mut received = self.builder.function.blocks[Function::ENTRY].params.clone().into_iter();
        for &(id, ref ty) in &declared.parameters {
            let is_in_memory = declared.is_entry_point && ty.is_aggregate();
            let count = if is_in_memory { 1 } else { ty.parts as usize };
            let mut parts: Values = received.by_ref().take(count).collect();
            if is_in_memory {
                parts = self.load(parts[0], ty, 1, false)?;
            } else if self.reader.index.has_attribute(id, FunctionParameterAttribute::ByVal) {
                let pointee = self.reader.pointee(ty)?;
                let copy = self.variable(id, &pointee)?;
                self.copy([copy, parts[0]], pointee.size, 1);
                parts[0] = copy;
            }
            self.define(id, ty.clone(), parts)?;
        }
        Ok(())
    }

    fn blocks(&mut self, body: &'a [Instruction<'a>]) -> Result<()> {
        let mut blocks = Blocks::default();
        for code in body.chunk_by(|_, next| next.op != Op::Label) {
            let [label] = code[0].first().map_err(code[0].blame())?;
            ensure!(blocks.code.insert(label, code).is_none(), "%{label} is defined twice");
        }
        let first = body[0].operands[0];
        let order = self.reverse_postorder(first, &blocks, body)?;
        for &label in &order {
            let block = self.builder.new_block();
            blocks.lowered.insert(label, block);
            for &phi in blocks.code[&label].iter().filter(|inst| inst.op == Op::Phi) {
                self.declare_phi(phi, label, &mut blocks).map_err(phi.blame())?;
            }
        }
        // The entry is left for the function's variables, which are made as they are met.
        self.builder.jump(blocks.lowered[&first], &[]);
        for &label in &order {
            let code = blocks.code[&label];
            self.builder.block = blocks.lowered[&label];
            self.enter_block(code, label == first);
            let end = end_of(code)?;
            for &inst in code[1..=end].iter() {
                self.follow(inst);
                match inst.op {
                    Op::Phi => Ok(()),
                    op if ends_block(op) => self.terminate(inst, label, &blocks),
                    _ => self.instruction(inst),
                }
                .map_err(inst.blame())?;
            }
        }
        Ok(())
    }

    fn reverse_postorder(
        &self,
        first: Id,
        blocks: &Blocks,
        body: &[Instruction],
    ) -> Result<Vec<Id>> {
        // The width of a switch's literals is that of its selector, which has no value yet.
        let has_switch = body.iter().any(|inst| inst.op == Op::Switch);
        let typed = body.iter().filter(|inst| has_switch && super::gives_value(inst.op));
        let types: FxHashMap<Id, Id> =
            typed.filter_map(|inst| inst.first().ok()).map(|[ty, id]| (id, ty)).collect();
        let successors = |label: Id| -> Result<Vec<Id>> {
            let Some(code) = blocks.code.get(&label) else { bail!("%{label} is not a label") };
            let end = code[end_of(code)?];
            let targets = || match end.op {
                Op::Branch => Ok(end.first::<1>()?.to_vec()),
                Op::BranchConditional => Ok(end.first::<3>()?[1..].to_vec()),
                Op::Switch => {
                    let ([selector, default], cases) = end.split()?;
                    let ty = match (types.get(&selector), self.values.get(&selector)) {
                        (Some(&ty), _) => self.reader.ty(ty)?,
                        (None, Some(parameter)) => parameter.ty.clone(),
                        (None, None) => self.reader.constant(selector)?.ty.clone(),
                    };
                    Ok(cases_of(cases, ty.size)?.map(|case| case.1).chain([default]).collect())
                }
                _ => Ok(Vec::new()),
            };
            targets().map_err(end.blame())
        };
        let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([first]));
        let mut path = vec![(first, successors(first)?)];
        while let Some((label, rest)) = path.last_mut() {
            match rest.pop() {
                Some(next) if seen.insert(next) => path.push((next, successors(next)?)),
                Some(_) => {}
                None => {
                    order.push(*label);
                    path.pop();
                }
            }
        }
        order.reverse();
        Ok(order)
    }

    fn declare_phi(&mut self, phi: Instruction, label: Id, blocks: &mut Blocks) -> Result<()> {
        let ([ty, id], sources) = phi.split()?;
        let mut seen = FxHashSet::default();
        // A switch with several ways to the block is listed once for each.
        for &[value, from] in sources.as_chunks().0.iter().filter(|pair| seen.insert(pair[1])) {
            blocks.arguments.entry((from, label)).or_default().push(value);
        }
        let (ty, block) = (self.reader.ty(ty)?, blocks.lowered[&label]);
        let types = self.reader.part_types(&ty)?.into_iter();
        let parts = types.map(|ty| self.builder.function.add_block_param(block, ty)).collect();
        self.define(id, ty, parts)
    }

    fn terminate(&mut self, inst: Instruction, label: Id, blocks: &Blocks) -> Result<()> {
        let terminator = match inst.op {
            Op::Branch => Terminator::Jump(self.edge(label, inst.operands[0], blocks)?),
            Op::BranchConditional => {
                let [condition, if_true, if_false] = inst.first()?;
                let condition = self.single(condition, ir::Type::BOOL)?;
                let edges =
                    [self.edge(label, if_true, blocks)?, self.edge(label, if_false, blocks)?];
                Terminator::Branch { condition, edges }
            }
            Op::Switch => return self.switch(inst, label, blocks),
            Op::Return => Terminator::Return(Values::new()),
            Op::ReturnValue => Terminator::Return(self.get(inst.first::<1>()?[0])?.parts),
            _ => {
                let never = self.builder.constant(ScalarType::Bool, 0);
                self.builder.emit(ir::Op::Assert(ir::Assertion::Unreached), &[never], &[]);
                Terminator::Halt
            }
        };
        if let Terminator::Return(parts) = &terminator {
            let function = &self.builder.function;
            let given = parts.iter().map(|&part| function.type_of(part));
            ensure!(given.eq(function.results.iter().copied()), "the function gives another type");
        }
        self.builder.terminate(terminator);
        Ok(())
    }

    fn edge(&mut self, from: Id, to: Id, blocks: &Blocks) -> Result<Edge> {
        let ids = blocks.arguments.get(&(from, to)).map_or(&[][..], Vec::as_slice);
        let args: Values = self.get_all(ids)?.into_iter().flat_map(|it| it.parts).collect();
        let (target, function) = (blocks.lowered[&to], &self.builder.function);
        let types =
            |values: &[ir::Value]| Vec::from_iter(values.iter().map(|&it| function.type_of(it)));
        ensure!(
            types(&args) == types(&function.blocks[target].params),
            "an OpPhi in %{to} has no value of its type for a jump from %{from}"
        );
        Ok(Edge { target, args })
    }

    fn switch(&mut self, inst: Instruction, label: Id, blocks: &Blocks) -> Result<()> {
        let ([selector, default], literals) = inst.split()?;
        let selector = self.get(selector)?;
        let (value, (machine, bits)) = (selector.single()?, selector.ty.numbers()?);
        ensure!(!machine.is_float() && machine != ScalarType::Bool, "its selector is no integer");
        let mut landings = FxHashMap::default();
        let mut landing = |to: Id| -> Result<Block> {
            if let Some(&block) = landings.get(&to) {
                return Ok(block);
            }
            let edge = self.edge(label, to, blocks)?;
            let block = self.builder.new_block();
            self.builder.function.blocks[block].terminator = Terminator::Jump(edge);
            landings.insert(to, block);
            Ok(block)
        };
        let mut cases = Vec::new();
        for (literal, to) in cases_of(literals, selector.ty.size)? {
            let literal = literal & u64::MAX >> (64 - bits);
            cases.push(Case { first: literal, last: literal, target: landing(to)? });
        }
        cases.sort_by_key(|case| case.first);
        let default = landing(default)?;
        self.builder.switch(value, Sign::Unsigned, &cases, default);
        Ok(())
    }
}

fn ends_block(op: Op) -> bool {
    use Op::*;
    matches!(op, Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable)
}

fn end_of(code: &[Instruction]) -> Result<usize> {
    let end = code.iter().position(|inst| ends_block(inst.op));
    end.ok_or_else(|| Error::new("its block has no branch or return at its end").within(code[0]))
}

/// Each literal of a switch on a selector of this size, with its label.
fn cases_of(operands: &[u32], bytes: u64) -> Result<impl Iterator<Item = (u64, Id)>> {
    let width = if bytes > 4 { 2 } else { 1 };
    ensure!(operands.len().is_multiple_of(width + 1), "a case has no label");
    Ok(operands.chunks(width + 1).map(move |case| (words::number(&case[..width]), case[width])))
}
