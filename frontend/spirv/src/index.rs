//! Sorts a module's instructions by what they are for, so that later steps can look anything up
//! whatever order it came in.

use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op, SourceLanguage};

use crate::error::{Result, bail, ensure};
use crate::toolchains::DRAFT_HOST_ACCESS;
use crate::words::{self, Id, Instruction};

/// A set of extended instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Set {
    Standard,
    /// The sets for shaders give every number as the id of a constant.
    Debug {
        has_literals: bool,
    },
    NonSemantic,
    Unknown(String),
}

impl Set {
    fn named(name: String) -> Self {
        match name.as_str() {
            "OpenCL.std" => Self::Standard,
            "OpenCL.DebugInfo.100" | "SPIRV.debug" => Self::Debug { has_literals: true },
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => {
                Self::Debug { has_literals: false }
            }
            _ if name.starts_with("NonSemantic.") => Self::NonSemantic,
            _ => Self::Unknown(name),
        }
    }
}

/// An instruction of a set for debug information.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub code: u32,
    pub operands: &'a [u32],
    pub has_literals: bool,
}

/// A decoration, and for a parameter's attribute which one it is.
type Key = (Decoration, u32);

/// The decorations that mean something here, and so are passed on from a group.
const HEEDED: [Key; 14] = [
    (Decoration::Alignment, 0),
    (Decoration::AlignmentId, 0),
    (Decoration::BuiltIn, 0),
    (Decoration::CPacked, 0),
    (Decoration::Constant, 0),
    (Decoration::FPRoundingMode, 0),
    (Decoration::FuncParamAttr, FunctionParameterAttribute::ByVal as u32),
    (Decoration::FuncParamAttr, FunctionParameterAttribute::NoAlias as u32),
    (Decoration::FuncParamAttr, FunctionParameterAttribute::NoWrite as u32),
    (Decoration::NoContraction, 0),
    (Decoration::NoSignedWrap, 0),
    (Decoration::Restrict, 0),
    (Decoration::SaturatedConversion, 0),
    (Decoration::Volatile, 0),
];

#[derive(Default)]
pub struct Index<'a> {
    /// Those that say what the module needs of a device.
    pub requirements: Vec<Instruction<'a>>,
    pub entry_points: Vec<Instruction<'a>>,
    /// By the entry point's function.
    pub execution_modes: FxHashMap<Id, Vec<Instruction<'a>>>,
    /// The types, constants and variables outside functions, in their order.
    pub declarations: Vec<Instruction<'a>>,
    /// Those of the declarations that are variables.
    pub variables: FxHashMap<Id, Instruction<'a>>,
    /// Each from its `OpFunction` up to its `OpFunctionEnd`.
    pub functions: Vec<&'a [Instruction<'a>]>,
    pub sets: FxHashMap<Id, Set>,
    pub records: FxHashMap<Id, Record<'a>>,
    pub strings: FxHashMap<Id, String>,
    pub names: FxHashMap<Id, String>,
    pub member_names: FxHashMap<(Id, u32), String>,
    /// What it was compiled from, and that language's version.
    pub language: Option<(SourceLanguage, u32)>,
    decorations: FxHashMap<(Id, Key), &'a [u32]>,
}

impl<'a> Index<'a> {
    pub fn new(instructions: &'a [Instruction<'a>]) -> Result<Self> {
        let (mut index, mut rest) = (Self::default(), instructions);
        while let Some(&inst) = rest.first() {
            let mut length = 1;
            if inst.op == Op::Function {
                let Some(end) = rest.iter().position(|it| it.op == Op::FunctionEnd) else {
                    bail!("{inst}: the module ends inside this function")
                };
                index.functions.push(&rest[..end]);
                length += end;
            } else {
                index.add(inst).map_err(inst.blame())?;
            }
            rest = &rest[length..];
        }
        let has_model = index.requirements.iter().any(|it| it.op == Op::MemoryModel);
        ensure!(has_model, "the module has no OpMemoryModel");
        Ok(index)
    }

    fn add(&mut self, inst: Instruction<'a>) -> Result<()> {
        let named = || -> Result<(Id, String)> {
            let ([id], rest) = inst.split()?;
            Ok((id, words::string(rest)?.0))
        };
        match inst.op {
            Op::Capability | Op::MemoryModel => self.requirements.push(inst),
            Op::EntryPoint => self.entry_points.push(inst),
            Op::ExecutionMode | Op::ExecutionModeId => {
                let [function] = inst.first()?;
                self.execution_modes.entry(function).or_default().push(inst);
            }
            Op::ExtInstImport => {
                let (id, name) = named()?;
                self.sets.insert(id, Set::named(name));
            }
            Op::String => self.strings.extend([named()?]),
            Op::Name => self.names.extend([named()?]),
            Op::MemberName => {
                let ([ty, member], rest) = inst.split()?;
                self.member_names.insert((ty, member), words::string(rest)?.0);
            }
            Op::Source => {
                let [language, version] = inst.first()?;
                self.language = SourceLanguage::from_u32(language).map(|it| (it, version));
            }
            Op::Decorate | Op::DecorateId => self.decorate(inst)?,
            Op::GroupDecorate => {
                let ([group], targets) = inst.split()?;
                for key in HEEDED {
                    if let Some(&operands) = self.decorations.get(&(group, key)) {
                        self.decorations.extend(targets.iter().map(|&id| ((id, key), operands)));
                    }
                }
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let [_, id] = inst.first()?;
                self.records.extend(self.record(inst).map(|record| (id, record)));
            }
            Op::Variable => {
                let [_, id] = inst.first()?;
                self.variables.insert(id, inst);
                self.declarations.push(inst);
            }
            // An extension has no effect but through its capabilities and instructions.
            Op::Extension
            | Op::Nop
            | Op::Line
            | Op::NoLine
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::DecorationGroup
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::GroupMemberDecorate
            | Op::TypeForwardPointer
            | Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL => {}
            _ => self.declarations.push(inst),
        }
        Ok(())
    }

    fn decorate(&mut self, inst: Instruction<'a>) -> Result<()> {
        let ([id, decoration], operands) = inst.split()?;
        let is_draft = decoration == DRAFT_HOST_ACCESS;
        let decoration = if is_draft { Decoration::HostAccessINTEL as u32 } else { decoration };
        // One that changes what a module means comes with a capability, which is checked.
        let Some(decoration) = Decoration::from_u32(decoration) else { return Ok(()) };
        let [attribute] =
            if decoration == Decoration::FuncParamAttr { words::first(operands)? } else { [0] };
        self.decorations.insert((id, (decoration, attribute)), operands);
        Ok(())
    }

    /// None unless it is debug information.
    pub fn record(&self, inst: Instruction<'a>) -> Option<Record<'a>> {
        let ([_, _, set, code], operands) = inst.split().ok()?;
        match (inst.op, self.sets.get(&set)?) {
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &Set::Debug { has_literals }) => {
                Some(Record { code, operands, has_literals })
            }
            _ => None,
        }
    }

    /// The first operand of a decoration.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, (decoration, 0)))?.first().copied()
    }

    pub fn is(&self, id: Id, decoration: Decoration) -> bool {
        self.decorations.contains_key(&(id, (decoration, 0)))
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorations.contains_key(&(id, (Decoration::FuncParamAttr, attribute as u32)))
    }

    /// The bits that a decoration has anywhere.
    pub fn all_bits(&self, decoration: Decoration) -> u32 {
        let uses = self.decorations.iter().filter(|&(&(_, (kind, _)), _)| kind == decoration);
        uses.filter_map(|(_, operands)| operands.first()).fold(0, |all, bits| all | bits)
    }

    /// The name by which the host reads and writes a variable.
    pub fn host_name(&self, id: Id) -> Option<String> {
        let operands = self.decorations.get(&(id, (Decoration::HostAccessINTEL, 0)))?;
        Some(words::string(operands.get(1..)?).ok()?.0)
    }

    /// The symbol by which other modules know a function or a variable.
    pub fn linkage(&self, id: Id) -> Result<Option<(String, LinkageType)>> {
        let Some(operands) = self.decorations.get(&(id, (Decoration::LinkageAttributes, 0))) else {
            return Ok(None);
        };
        let (symbol, rest) = words::string(operands)?;
        let [kind] = words::first(rest)?;
        Ok(Some((symbol, words::known(LinkageType::from_u32(kind), "kind of linkage")?)))
    }
}
