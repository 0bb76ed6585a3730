//! The variables outside functions, and their first contents.

use refcl_builtins::types::AddressSpace;
use refcl_ir::{Global, GlobalId, Linkage, Relocation};
use spirv::{BuiltIn, Decoration};

use crate::constants::{Constant, Contents, Part};
use crate::error::{Result, bail, ensure};
use crate::reader::{Reader, linkage};
use crate::toolchains::SYCL_KERNEL_OBJECT;
use crate::types::{Type, address_space};
use crate::words::{Id, Instruction, known};

/// The most that is not zero at the start of a variable.
const MAX_CONTENTS_BYTES: u64 = 1 << 30;

impl Reader<'_> {
    pub fn built_in(&self, variable: Id) -> Result<Option<BuiltIn>> {
        let number = self.index.decoration(variable, Decoration::BuiltIn);
        number.map(|it| known(BuiltIn::from_u32(it), "built-in variable")).transpose()
    }

    /// What a decoration asks of a variable, or else its type's own.
    pub fn alignment(&self, id: Id, ty: &Type) -> Result<u32> {
        let align = match self.index.decoration(id, Decoration::AlignmentId) {
            Some(constant) => self.number(constant)? as u32,
            None => self.index.decoration(id, Decoration::Alignment).unwrap_or(ty.align),
        };
        ensure!(align.is_power_of_two(), "the alignment {align} is no power of two");
        Ok(align)
    }

    pub fn declare_variable(&mut self, inst: Instruction) -> Result<()> {
        let [pointer, id, class] = inst.first()?;
        if self.built_in(id)?.is_some() {
            return Ok(());
        }
        let ty = self.pointee(&*self.ty(pointer)?)?;
        let space = match address_space(class)? {
            // Compilers of C++ leave their tables and strings in the default address space.
            AddressSpace::Private if self.index.is(id, Decoration::Constant) => {
                AddressSpace::Constant
            }
            AddressSpace::Private | AddressSpace::Generic => {
                bail!("a variable outside a function must be in global, constant or local memory")
            }
            space => space,
        };
        let (symbol, linkage) = match self.index.linkage(id)? {
            // Each kernel has its own, so there is nothing to link.
            Some(_) if space == AddressSpace::Local => (None, Linkage::Internal),
            Some((symbol, kind)) => (Some(symbol), linkage(kind)),
            None => (None, Linkage::Internal),
        };
        let mut variable = self.describe_global(id, &ty);
        if let Some(symbol) = symbol {
            variable.name = symbol.into();
        } else if variable.name.is_empty() && space == AddressSpace::Global {
            // A capture finds it by its name.
            variable.name = format!("%{id}").into();
        }
        let align = self.alignment(id, &ty)?.max(ty.align);
        let global = Global {
            is_filled_alike: space == AddressSpace::Local && &*variable.name == SYCL_KERNEL_OBJECT,
            host_name: self.index.host_name(id),
            variable,
            linkage,
            space,
            size: ty.size,
            align,
            contents: Vec::new(),
            relocations: Vec::new(),
        };
        self.globals.insert(id, self.module.globals.push(global));
        Ok(())
    }

    /// Comes after all are declared, as they may point to each other.
    pub fn initialise_variable(&mut self, inst: Instruction) -> Result<()> {
        let ([_, id, _], initializer) = inst.split()?;
        let (Some(&global), Some(&initializer)) = (self.globals.get(&id), initializer.first())
        else {
            return Ok(());
        };
        let constant = self.constant(initializer)?;
        ensure!(constant.ty.size == self.module.globals[global].size, "its value has another type");
        self.write_constant(global, 0, &constant)
    }

    fn write_constant(&mut self, global: GlobalId, offset: u64, constant: &Constant) -> Result<()> {
        match &constant.contents {
            Contents::Zero => {}
            Contents::Members(members) => {
                self.spend(members.len())?;
                for (member, index) in members.iter().zip(0..) {
                    self.write_constant(
                        global,
                        offset + constant.ty.member(index)?.offset,
                        member,
                    )?;
                }
            }
            Contents::Parts(parts) => {
                self.spend(parts.len())?;
                let places = constant.ty.leaves()?.into_iter().flat_map(|(start, leaf)| {
                    let bytes = leaf.part_type().bytes();
                    (0..leaf.parts).map(move |index| (start + index * bytes as u64, bytes))
                });
                for (&part, (start, bytes)) in parts.iter().zip(places) {
                    self.write_part(global, offset + start, bytes, part)?;
                }
            }
        }
        Ok(())
    }

    fn write_part(
        &mut self,
        global: GlobalId,
        offset: u64,
        bytes: usize,
        part: Part,
    ) -> Result<()> {
        let global = &mut self.module.globals[global];
        if let Some(variable) = part.variable {
            let Some(&target) = self.globals.get(&variable) else {
                bail!("its value holds the address of a built-in variable")
            };
            global.relocations.push(Relocation { offset, target, addend: part.bits as i64 });
        } else if part.bits != 0 {
            ensure!(
                offset < MAX_CONTENTS_BYTES,
                "its value is larger than the limit of {MAX_CONTENTS_BYTES} bytes"
            );
            let place = offset as usize..offset as usize + bytes;
            global.contents.resize(global.contents.len().max(place.end), 0);
            global.contents[place].copy_from_slice(&part.bits.to_le_bytes()[..bytes]);
        }
        Ok(())
    }
}
