//! What is known of the module as a whole, and the order in which it is read.

use std::collections::BTreeMap;
use std::rc::Rc;

use refcl_ir::{self as ir, FuncId, Function, GlobalId, Linkage, Module};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LinkageType, Op};

use crate::Target;
use crate::constants::Constant;
use crate::debug::{Places, SourceTypes, demangled};
use crate::error::{Error, Result, bail, ensure};
use crate::index::Index;
use crate::lower::{Body, check_named_barriers};
use crate::types::Type;
use crate::words::{Id, Instruction};

/// One short instruction can ask for thousands of parts. So that time and memory stay in
/// proportion to the module, it may have this many, and some more for each instruction.
const FREE_PARTS: usize = 1 << 22;
const PARTS_PER_INSTRUCTION: usize = 64;

pub struct Reader<'a> {
    pub index: &'a Index<'a>,
    pub target: Target,
    /// The values that the host gave to specialisation constants.
    pub specialised: &'a BTreeMap<u32, u64>,
    pub module: Module,
    pub types: FxHashMap<Id, Rc<Type>>,
    pub constants: FxHashMap<Id, Rc<Constant>>,
    pub globals: FxHashMap<Id, GlobalId>,
    pub functions: FxHashMap<Id, Rc<Declared<'a>>>,
    /// The kernel for each function that is enqueued, by the size of what it captures.
    pub blocks: FxHashMap<(Id, u64), FuncId>,
    pub places: Places,
    pub source_types: SourceTypes,
    pub is_hip: bool,
    parts_left: usize,
}

pub struct Declared<'a> {
    pub id: Id,
    pub function: FuncId,
    pub control: u32,
    pub parameters: Vec<(Id, Rc<Type>)>,
    /// From its first label on. Empty if it is imported.
    pub body: &'a [Instruction<'a>],
    /// An entry point gets a struct as a pointer to it, which is how the host passes one.
    pub is_entry_point: bool,
}

pub fn linkage(kind: LinkageType) -> Linkage {
    match kind {
        LinkageType::Export => Linkage::Exported,
        LinkageType::Import => Linkage::Imported,
        _ => Linkage::Shared,
    }
}

impl<'a> Reader<'a> {
    pub fn new(
        name: &str,
        index: &'a Index<'a>,
        specialised: &'a BTreeMap<u32, u64>,
        target: Target,
    ) -> Self {
        let mut module = Module { float_mode: target.float_mode, ..Module::default() };
        let instructions = index.functions.iter().map(|it| it.len()).sum::<usize>();
        let constants = index.declarations.iter().map(|it| it.operands.len()).sum::<usize>();
        Self {
            places: Places::new(name, index, &mut module.source),
            parts_left: FREE_PARTS + PARTS_PER_INSTRUCTION * (instructions + constants),
            is_hip: crate::toolchains::is_hip(index),
            index,
            target,
            specialised,
            module,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            globals: FxHashMap::default(),
            functions: FxHashMap::default(),
            blocks: FxHashMap::default(),
            source_types: SourceTypes::new(index),
        }
    }

    pub fn read(mut self) -> Result<Module> {
        let index = self.index;
        let only = |op| index.declarations.iter().filter(move |inst| inst.op == op);
        // A struct may hold a pointer that is declared after it.
        for &inst in only(Op::TypePointer) {
            self.declare_type(inst).map_err(inst.blame())?;
        }
        for &inst in &index.declarations {
            match inst.op {
                Op::TypePointer | Op::Variable => Ok(()),
                op if op.is_type() => self.declare_type(inst),
                _ => self.declare_constant(inst),
            }
            .map_err(inst.blame())?;
        }
        for step in [Self::declare_variable, Self::initialise_variable] {
            only(Op::Variable).try_for_each(|&inst| step(&mut self, inst).map_err(inst.blame()))?;
        }

        let entries: FxHashSet<Id> =
            index.entry_points.iter().filter_map(|it| it.operands.get(1).copied()).collect();
        let declare = |&code: &&'a [Instruction<'a>]| {
            self.declare_function(code, &entries).map_err(code[0].blame())
        };
        let functions = index.functions.iter().map(declare).collect::<Result<Vec<_>>>()?;
        check_named_barriers(&functions)?;
        for declared in functions.iter().filter(|it| !it.body.is_empty()) {
            let heading = self.module.functions[declared.function].clone();
            let function = Body::new(&mut self, heading).function(declared)?;
            self.module.functions[declared.function] = function;
        }
        self.place_blocks();
        for &inst in &index.entry_points {
            self.declare_kernel(inst).map_err(inst.blame())?;
        }

        self.places.finish(&mut self.module.source);
        ir::verify(&self.module).map_err(Error::new)?;
        let functions = std::mem::take(&mut self.module.functions).into_iter();
        let finish = |(_, it): (_, Function)| match it.blocks.is_empty() {
            true => it,
            false => self.target.marks.finish(it),
        };
        Ok(Module { functions: functions.map(finish).collect(), ..self.module })
    }

    fn declare_function(
        &mut self,
        code: &'a [Instruction<'a>],
        entries: &FxHashSet<Id>,
    ) -> Result<Rc<Declared<'a>>> {
        let [result, id, control] = code[0].first()?;
        let (heading, body) =
            code.split_at(code.iter().position(|it| it.op == Op::Label).unwrap_or(code.len()));
        let is_entry_point = entries.contains(&id);
        let (mut parameters, mut parts) = (Vec::new(), Vec::new());
        for inst in heading.iter().filter(|it| it.op == Op::FunctionParameter) {
            let [ty, id] = inst.first()?;
            let ty = self.ty(ty)?;
            match is_entry_point && ty.is_aggregate() {
                true => parts.push(ir::Type::Pointer),
                false => parts.extend(self.part_types(&ty)?),
            }
            parameters.push((id, ty));
        }
        let (symbol, linkage) = match (self.index.linkage(id)?, body) {
            (Some((symbol, LinkageType::Import)), []) => (symbol, Linkage::Imported),
            (_, []) => bail!("the function has no body, and is not imported"),
            (Some((symbol, kind)), _) if kind != LinkageType::Import => (symbol, linkage(kind)),
            _ => {
                (self.index.names.get(&id).cloned().unwrap_or(format!("%{id}")), Linkage::Internal)
            }
        };
        let declared = self.places.nowhere(&mut self.module.source);
        let results = self.part_types(&*self.ty(result)?)?;
        let function = Function::new(demangled(&symbol), declared, parts, results);
        let function = self.module.functions.push(Function { symbol, linkage, ..function });
        let declared =
            Rc::new(Declared { id, function, control, parameters, body, is_entry_point });
        ensure!(self.functions.insert(id, declared.clone()).is_none(), "%{id} is defined twice");
        Ok(declared)
    }

    /// Every value is split by this, which counts it against the module's limit.
    pub fn part_types(&mut self, ty: &Type) -> Result<Vec<ir::Type>> {
        let types = ty.part_types()?;
        self.spend(types.len())?;
        Ok(types)
    }

    pub fn spend(&mut self, parts: usize) -> Result<()> {
        ensure!(
            parts <= self.parts_left,
            "the module's structs and arrays pass the limit of {FREE_PARTS} numbers, and \
             {PARTS_PER_INSTRUCTION} more for each instruction"
        );
        self.parts_left -= parts;
        Ok(())
    }
}
