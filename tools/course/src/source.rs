//! A kernel's file, whether a student's or the teacher's, and places in it.

use refcl::{Device, Kernel, Place, Program, Settings};
use refcl_ir::{KernelParameter, TranslationUnit, marked_line};
use refcl_launch::Description;

use crate::verdict::place;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

pub struct Built {
    pub program: Program,
    pub kernel: Kernel,
}

impl Source<'_> {
    /// The description's units, with this in place of its own source.
    pub fn units_for(self, description: &Description) -> Vec<TranslationUnit> {
        let mut units = description.units.clone();
        let own = &mut units[0];
        (own.name, own.text, own.intermediate) = (self.name.into(), self.text.into(), None);
        units
    }

    /// The message of an error is the build log.
    pub fn build(self, description: &Description, settings: &Settings) -> refcl::Result<Program> {
        let device = Device::new(settings.clone());
        Program::from_units(&device, &self.units_for(description), description.folder())
    }

    /// A remark on a whole line, which is shown if it is one of this file's.
    pub fn at_line(self, file: &str, line: u32, message: String) -> Place {
        let mut place = place(file, line, message);
        let text = self.text.lines().nth(line.saturating_sub(1) as usize);
        if let Some(text) = text.filter(|_| file == self.name) {
            let length = text.trim().chars().count();
            place.column = 1 + text.chars().take_while(|it| it.is_whitespace()).count() as u32;
            place.excerpt = marked_line(text, place.column, length as u32);
        }
        place
    }
}

impl Built {
    pub fn parameters(&self) -> &[KernelParameter] {
        &self.kernel.info().parameters
    }

    /// A remark on the kernel's name in its definition.
    pub fn at_kernel(&self, message: String) -> Place {
        let module = self.program.module();
        let (source, span) = (&module.source, module.functions[self.kernel.function_id()].declared);
        let mut place = place(source.file_name(span), source.line(span), message);
        place.column = source.spans[span].column;
        place.excerpt =
            marked_line(source.line_text(span), place.column, source.spans[span].length);
        place
    }
}
