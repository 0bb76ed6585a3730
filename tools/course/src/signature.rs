//! Whether a submitted kernel takes the arguments that the starter's takes.
//!
//! Names and qualifiers are the student's to choose, as are the sign of an integer and whether a
//! buffer is read as vectors. Anything else would make the kernel misread the bytes that it is given.

use refcl::Program;
use refcl_builtins::types::AddressSpace;
use refcl_checks::counted;
use refcl_ir::{KernelParameter, ParameterKind};
use refcl_launch::Element;

use crate::source::Built;
use crate::verdict::place;
use crate::{Fault, Problem};

/// The kernel of `program` that stands in for the starter's.
pub fn counterpart(starter: &Built, program: Program, file: &str) -> Result<Built, Box<Problem>> {
    let (name, wanted) = (starter.kernel.name(), starter.parameters());
    let list = Vec::from_iter(wanted.iter().map(declaration)).join(", ");
    let help = format!("declare it as the starter does: kernel void {name}({list})");
    let problem = |place| Box::new(Problem::new(Fault::Signature, place, &help));
    let Ok(kernel) = program.kernel(name) else {
        let message = match program.kernel_names().join(", ") {
            others if others.is_empty() => "the file has no kernel".into(),
            others => format!("the file has no kernel '{name}', only {others}"),
        };
        return Err(problem(place(file, 0, message)));
    };
    let built = Built { program, kernel };
    let given = built.parameters();
    if given.len() != wanted.len() {
        let count = counted(given.len() as u64, "parameter");
        let message = format!("'{name}' has {count}, but is given {}", wanted.len());
        return Err(problem(built.at_kernel(message)));
    }
    let differs = |&index: &usize| !fits((starter, &wanted[index]), (&built, &given[index]));
    let Some(index) = (0..given.len()).find(differs) else { return Ok(built) };
    let (given, wanted) = (declaration(&given[index]), declaration(&wanted[index]));
    let message = format!("parameter {} is '{given}', but must be '{wanted}'", index + 1);
    Err(problem(built.at_kernel(message)))
}

fn fits(wanted: (&Built, &KernelParameter), given: (&Built, &KernelParameter)) -> bool {
    let kind = |parameter: &KernelParameter| match parameter.kind {
        ParameterKind::Pointer(AddressSpace::Constant) => {
            ParameterKind::Pointer(AddressSpace::Global)
        }
        kind => kind,
    };
    // What an element is made of: one type of number, or else a mixture of some size.
    let material = |(built, parameter): (&Built, &KernelParameter)| {
        let element = Element::of(&built.program.module().source, parameter.ty);
        element.component().map(|ty| ty.scalar_type()).ok_or(element.size())
    };
    kind(wanted.1) == kind(given.1) && material(wanted) == material(given)
}

fn declaration(parameter: &KernelParameter) -> String {
    let KernelParameter { name, type_name, is_const, .. } = parameter;
    let space = match parameter.kind {
        ParameterKind::Pointer(AddressSpace::Local) => "local ",
        ParameterKind::Pointer(AddressSpace::Constant) => "constant ",
        ParameterKind::Pointer(_) if *is_const => "global const ",
        ParameterKind::Pointer(_) => "global ",
        _ => "",
    };
    match type_name.strip_suffix('*') {
        Some(pointee) => format!("{space}{pointee} *{name}"),
        None => format!("{type_name} {name}"),
    }
}
