//! Reads `__attribute__((...))`.

use refcl_builtins::capability::Capability;
use refcl_builtins::collective::MAX_SUB_GROUP_SIZE;

use super::types::{Placement, Type};
use super::{Checked, Checker, check_all, valid};
use crate::source::Location;
use crate::syntax::PACK_ATTRIBUTE;
use crate::syntax::ast::{self, Operand};

/// The largest alignment that a program may ask for.
const MAX_ALIGNMENT: u32 = 1 << 16;
/// That of `long16`, which `aligned` with no argument stands for.
const LARGEST_NATURAL_ALIGNMENT: u32 = 128;

/// Attributes that only steer an optimiser or a warning.
const HINTS: &str = "always_inline annotate artificial assume assume_aligned cold const convergent \
    deprecated endian fallthrough flatten format hot internal_linkage leaf malloc may_alias \
    maybe_unused noalias nodebug noduplicate noescape noinline nonnull noreturn nosvm nothrow \
    opencl_unroll_hint optnone pure unused used visibility warn_unused_result weak";

#[derive(Clone, Default)]
pub(super) struct Attributes {
    pub placement: Placement,
    pub is_overloadable: bool,
    vector: Option<(VectorLength, Location)>,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// Those that only a kernel may have, as the host is shown them.
    pub of_kernel: Vec<(String, Location)>,
}

#[derive(Clone, Copy)]
enum VectorLength {
    Components(u32),
    Bytes(u32),
}

impl Checker<'_> {
    /// Adds `list` to the attributes `known` so far.
    pub(super) fn attributes(
        &mut self,
        mut known: Attributes,
        list: &[ast::Attribute],
    ) -> Attributes {
        for attribute in list {
            // One that is wrong is left out.
            self.attribute(attribute, &mut known).ok();
        }
        known
    }

    fn attribute(&mut self, attribute: &ast::Attribute, known: &mut Attributes) -> Checked<()> {
        let (name, at) = (&self.names[attribute.name.symbol], attribute.name.location);
        match (name, attribute.arguments.as_slice()) {
            ("packed", _) => known.placement.packed = true,
            (PACK_ATTRIBUTE, _) => {
                let [limit] = self.positive_arguments(attribute)?;
                known.placement.member_limit = Some(1 << limit.ilog2());
            }
            ("overloadable", _) => known.is_overloadable = true,
            ("aligned", arguments) => {
                let align = match arguments {
                    [] => LARGEST_NATURAL_ALIGNMENT,
                    [Operand::Type(ty)] => {
                        let ty = self.type_name(ty)?;
                        self.types().align(ty)
                    }
                    _ => self.positive_arguments::<1>(attribute)?[0],
                };
                if !align.is_power_of_two() || align > MAX_ALIGNMENT {
                    return self.fail(
                        at,
                        format!("an alignment must be a power of two up to {MAX_ALIGNMENT}"),
                    );
                }
                known.placement.aligned = known.placement.aligned.max(Some(align));
            }
            ("ext_vector_type", _) => {
                let [count] = self.positive_arguments(attribute)?;
                known.vector = Some((VectorLength::Components(count), at));
            }
            ("vector_size", _) => {
                let [bytes] = self.positive_arguments(attribute)?;
                known.vector = Some((VectorLength::Bytes(bytes), at));
            }
            ("reqd_work_group_size" | "work_group_size_hint", _) => {
                let [x, y, z] = self.positive_arguments(attribute)?;
                if name == "reqd_work_group_size" {
                    known.required_group_size = Some([x, y, z]);
                }
                known.of_kernel.push((format!("{name}({x},{y},{z})"), at));
            }
            ("intel_reqd_sub_group_size", _)
                if self.dialect.capabilities.has(Capability::RequiredSubgroupSize) =>
            {
                let [size] = self.positive_arguments(attribute)?;
                if !size.is_power_of_two() || size > MAX_SUB_GROUP_SIZE {
                    return self.fail(
                        at,
                        format!(
                            "a sub-group size must be a power of two up to {MAX_SUB_GROUP_SIZE}"
                        ),
                    );
                }
                known.required_sub_group_size = Some(size);
                known.of_kernel.push((format!("{name}({size})"), at));
            }
            ("vec_type_hint", [Operand::Type(ty)]) => {
                let ty = self.type_name(ty)?.unqualified();
                if ty.as_numbers().is_none() || ty == Type::BOOL {
                    return self.fail(
                        at,
                        format!("'{name}' needs a scalar or vector type, not {}", self.quote(ty)),
                    );
                }
                known.of_kernel.push((format!("{name}({})", self.types().spell(ty)), at));
            }
            ("vec_type_hint", _) => return self.fail(at, format!("'{name}' takes one type")),
            _ if HINTS.split(' ').any(|hint| hint == name) => {}
            _ => self.diagnostics.warning(
                "unknown-attributes",
                at,
                format!("unknown attribute '{name}' is ignored"),
            ),
        }
        Ok(())
    }

    fn positive_arguments<const N: usize>(
        &mut self,
        attribute: &ast::Attribute,
    ) -> Checked<[u32; N]> {
        let (name, at) = (&self.names[attribute.name.symbol], attribute.name.location);
        let plural = if N == 1 { "" } else { "s" };
        let usage = format!("'{name}' takes {N} positive integer{plural}");
        let values = check_all(attribute.arguments.iter().map(|argument| match argument {
            Operand::Expr(expr) => {
                match u32::try_from(self.integer_constant(expr, "the argument")?) {
                    Ok(value @ 1..) => Ok(value),
                    _ => self.fail(expr.location, &usage),
                }
            }
            Operand::Type(ty) => self.fail(ty.location, &usage),
        }))?;
        values.try_into().or_else(|_| self.fail(at, usage))
    }

    /// Makes `base` a vector if an attribute asks for that.
    pub(super) fn vectorized(&mut self, base: Type, attributes: &Attributes) -> Checked<Type> {
        let Some((length, at)) = attributes.vector else { return Ok(base) };
        let Some(element) = valid(base)?.as_scalar().filter(|_| base.kind != Type::BOOL.kind)
        else {
            return self.fail(at, format!("there is no vector of {}", self.quote(base)));
        };
        let element_bytes = element.scalar_type().bytes() as u32;
        let count = match length {
            VectorLength::Components(count) => count,
            VectorLength::Bytes(bytes) if bytes.is_multiple_of(element_bytes) => {
                bytes / element_bytes
            }
            VectorLength::Bytes(_) => 0,
        };
        if !matches!(count, 1..=4 | 8 | 16) {
            return self.fail(at, "a vector has 2, 3, 4, 8 or 16 components");
        }
        Ok(Type::numbers(element, count as u8).qualified(base.qualifiers))
    }
}
