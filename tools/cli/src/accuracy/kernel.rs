//! The launch that computes some forms on the same inputs. One kernel has them all, as a driver
//! takes far longer to build a kernel than to run it.

use std::path::Path;

use anyhow::Result;
use refcl::internal::Replay;
use refcl::{Device, Permission, Program};
use refcl_builtins::types::Arithmetic;
use refcl_ir::TranslationUnit;
use refcl_launch::{Binding, Element, Launch, Memory, Number, Sizes, Storage, Value};

use super::functions::{Form, Kind};
use super::inputs::Operand;

/// `forms` must share their inputs. Each has a row of the last buffer, as long as an operand.
pub fn launch(forms: &[Form], operands: &[Operand]) -> Launch {
    let (to, length) = (forms[0].function.to, operands[0].values.len());
    let mut buffers = Vec::new();
    for Operand { name, values } in operands {
        let size = values[0].ty.scalar_type().bytes();
        let mut bytes = vec![0; length * size];
        bytes.chunks_mut(size).zip(values).for_each(|(place, value)| value.write(place));
        buffers.push((format!("{name}s"), values[0].ty, bytes));
    }
    buffers.push(("results".into(), to, vec![0; forms.len() * length * to.scalar_type().bytes()]));

    let pragma = |ty| match ty {
        Arithmetic::Half => "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
        Arithmetic::Double => "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
        _ => "",
    };
    let pragmas = String::from_iter(forms[0].function.float_types().map(pragma));
    let parameters = buffers.iter().map(|(name, ty, _)| format!("global {} *{name}", ty.name()));
    let blocks = forms.iter().enumerate().map(|(row, &form)| block(form, row, operands));
    let text = format!(
        "{pragmas}kernel void measure({}) {{
            size_t i = get_global_id(0), row_length = get_global_size(0);\n{}}}\n",
        Vec::from_iter(parameters).join(", "),
        String::from_iter(blocks),
    );
    let unit = TranslationUnit {
        name: "accuracy.cl".into(),
        text: text.into(),
        ..TranslationUnit::default()
    };

    let (mut storages, mut arguments) = (Vec::new(), Vec::new());
    for (name, ty, bytes) in buffers {
        let memory = Memory::new(storages.len(), 0..bytes.len(), Permission::ReadWrite);
        arguments.push(Binding {
            name,
            element: Element::scalar(ty),
            value: Value::Memory(memory),
        });
        storages.push(bytes.into());
    }
    Launch {
        units: vec![unit],
        kernel: "measure".into(),
        sizes: Sizes { global: vec![length], ..Sizes::default() },
        storages,
        arguments,
        variables: Vec::new(),
    }
}

/// The statements in which work-item `i` computes the form on the `i`th vector, if there is one.
fn block(form: Form, row: usize, operands: &[Operand]) -> String {
    let (Form { function, width }, suffix, call) = (form, form.suffix(), form.call());
    let to = function.to.name();
    let mut text = format!("global {to} *out = results + {row} * row_length;\n");
    for Operand { name, values } in operands.iter().filter(|_| function.kind != Kind::LoadHalf) {
        let load =
            if width == 1 { format!("{name}s[i]") } else { format!("vload{width}(i, {name}s)") };
        text += &format!("{}{suffix} {name} = {load};\n", values[0].ty.name());
    }
    if matches!(function.kind, Kind::Math { .. }) {
        text += &format!("{to}{suffix} part;\nint{suffix} count;\n");
    }
    let store = match form.result_width() {
        _ if matches!(function.kind, Kind::StoreHalf { .. }) => call,
        1 => format!("out[i] = {call}"),
        _ => format!("vstore{width}({call}, i, out)"),
    };
    format!("if (i < row_length / {width}) {{\n{text}{store};\n}}\n")
}

/// The results of the form in one row. Only those of whole vectors were computed.
pub fn results(forms: &[Form], row: usize, storages: &[Storage]) -> Vec<Number> {
    let (bytes, ty) = (&storages[storages.len() - 1], forms[row].function.to);
    let row = bytes.chunks(bytes.len() / forms.len()).nth(row).unwrap_or_default();
    row.chunks_exact(ty.scalar_type().bytes()).map(|it| Number::read(ty, it)).collect()
}

pub fn results_on_refcl(device: &Device, form: Form, operands: &[Operand]) -> Result<Vec<Number>> {
    let launch = launch(&[form], operands);
    let program = Program::from_units(device, &launch.units, Path::new(""))?;
    let (_, storages) = Replay::new(&program, &launch)?.run()?;
    Ok(results(&[form], 0, &storages))
}
