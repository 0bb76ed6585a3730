//! Defines the kernel and its helpers. Each folds what it computes into a hash, `h`.

use super::Generator;
use super::scope::{Place, Pointer, Position, Role, Scope, Space};
use crate::case::{Argument, Code};
use crate::choice::Chooser;
use crate::types::Type;

#[derive(Clone)]
pub(super) struct Helper {
    name: String,
    result: Type,
    parameters: Vec<Type>,
    /// What its last parameter points to. Without one it has no side effects.
    pointee: Option<(Type, Space)>,
}

/// Numbers the work-items or the work-groups in a row. `@` stands for the dimension.
fn linear(id: &str, size: &str, dimensions: usize) -> String {
    let term = |text: &str, axis: usize| text.replace('@', &axis.to_string());
    (0..dimensions - 1).rfold(term(id, dimensions - 1), |outer, axis| {
        format!("({outer}) * {} + {}", term(size, axis), term(id, axis))
    })
}

impl Generator {
    fn open_function(&mut self, budget: usize) {
        let dimensions = self.case.global.len();
        let global_id = match self.case.offset.iter().any(|&offset| offset > 0) {
            true => "(get_global_id(@) - get_global_offset(@))",
            false => "get_global_id(@)",
        };
        let ty = self.pick(&["int", "uint", "size_t"]);
        let [gid, lid, group] = [
            (global_id, "get_global_size(@)"),
            ("get_local_id(@)", "get_local_size(@)"),
            ("get_group_id(@)", "get_num_groups(@)"),
        ]
        .map(|(id, size)| linear(id, size, dimensions));
        let set_up = format!(
            "\n    {ty} gid = {gid};\n    {ty} lid = {lid};\n    {ty} group = {group};\
             \n    ulong h = 0;\n    uint fuel = 0;"
        );
        self.scope = Scope { set_up, budget, ..Scope::default() };
        self.scope.position.may_return = true;
    }

    fn close_function(&mut self, signature: String, mut body: Vec<Code>) {
        for place in self.scope.places.clone() {
            if place.space == Space::Private && !self.one_in(4) {
                body.push(self.hash_all(&place));
            }
        }
        let closing = format!("    {}\n}}", self.return_statement());
        let Scope { set_up, mut declarations, .. } = std::mem::take(&mut self.scope);
        declarations.append(&mut body);
        self.case.code.push(Code::block(format!("{signature} {{{set_up}"), declarations, closing));
    }

    pub(super) fn return_statement(&mut self) -> String {
        match self.scope.result {
            Some(ty) if ty.is_float() || ty.is_vector() => format!("return {};", self.value(ty, 1)),
            Some(ty) => format!("return h ^ {};", self.value(ty, 1)),
            None => "{ out[gid] = h; return; }".into(),
        }
    }

    fn declare_locals(&mut self, most: u8) {
        self.declare_variable(Type::UINT, Role::Object);
        self.declare_variable(Type::UINT, Role::Object);
        for _ in 0..self.random.u8(..most) {
            self.declare_private_object();
        }
        for _ in 0..self.random.u8(..most / 2) {
            self.declare_pointer();
        }
    }

    pub(super) fn define_helper(&mut self) {
        let budget = self.random.usize(1..7);
        self.open_function(budget);
        let (name, result) = (self.program_name("helper"), self.any_type());
        let parameters: Vec<_> = (0..self.random.u8(1..3)).map(|_| self.any_type()).collect();
        let mut list = Vec::new();
        for &ty in &parameters {
            let name = self.name("x");
            list.push(format!("{ty} {name}"));
            self.scope.places.push(Place::private(name, ty, Role::Object));
        }
        let space = self.pick(&[Space::Private, Space::Private, Space::Global, Space::Local]);
        let pointee = self.random.bool().then(|| (self.any_type(), space));
        if let Some((ty, space)) = pointee {
            // Without a qualifier, it is a generic pointer.
            let qualifier = if self.case.is_extended { "" } else { space.qualifier() };
            list.push(format!("{qualifier} {ty} *argument"));
            if self.case.is_extended {
                self.scope.places.push(Place::private("(*argument)".into(), ty, Role::Member));
            } else {
                self.add_pointer(Pointer { name: "argument".into(), ty, space });
            }
        }
        self.scope.result = Some(result);
        self.declare_locals(3);
        let body = self.statements_to_budget();
        self.close_function(format!("{result} {name}({})", list.join(", ")), body);
        self.helpers.push(Helper { name, result, parameters, pointee });
    }

    pub(super) fn define_kernel(&mut self) {
        let budget = self.random.usize(4..if self.favours_control { 56 } else { 28 });
        self.open_function(budget);
        let out = Argument::Buffer { element: Type::ULONG, length: self.items(), is_written: true };
        self.add_argument("global ulong *out".into(), out);
        for ty in [Type::UINT, Type::INT] {
            let (name, value) = (self.name("u"), ty.random_bits(&mut self.random));
            self.add_argument(format!("{ty} {name}"), Argument::Value(value as u32));
            self.scope.places.push(Place::private(name, ty, Role::Uniform));
        }
        let has_barriers = self.one_in(3);
        self.declare_memory(has_barriers);
        let ty = self.any_type();
        self.declare_variable(ty, Role::Uniform);
        self.declare_locals(7);
        let mut body = Vec::new();
        if has_barriers {
            let converge = |position: &mut Position| {
                position.confine();
                position.is_converged = true;
            };
            body = self.at(converge, Self::statements_to_budget);
            self.scope.budget = 3;
        }
        body.extend(self.statements_to_budget());
        let signature = format!("kernel void {}({})", self.case.name(), self.parameters.join(", "));
        self.close_function(signature, body);
    }

    fn declare_memory(&mut self, has_barriers: bool) {
        let mut ty = self.any_type();
        // Neighbours often share a type, so that a pointer can choose between them.
        let mut next_type = |generator: &mut Self| {
            ty = if generator.one_in(3) { ty } else { generator.any_type() };
            ty
        };
        for _ in 0..self.random.u8(1..4) {
            let ty = next_type(self);
            self.declare_input(ty);
        }
        let local_areas = self.random.u8(..2) + u8::from(has_barriers);
        for (space, count) in [(Space::Global, self.random.u8(..4)), (Space::Local, local_areas)] {
            for _ in 0..count {
                let ty = next_type(self);
                self.declare_area(ty, space);
            }
        }
        if self.one_in(3) {
            self.declare_table();
        }
        if self.one_in(3) {
            self.declare_tally();
        }
    }

    fn arguments(&mut self, helper: &Helper, depth: usize) -> String {
        let values: Vec<_> = helper.parameters.iter().map(|&ty| self.value(ty, depth)).collect();
        values.join(", ")
    }

    /// Helpers may ask for their work-item's id, so no call is uniform.
    fn find_helper(&mut self, fits: impl Fn(&Helper) -> bool) -> Option<Helper> {
        let position = &self.scope.position;
        let is_allowed = !position.wants_uniform && position.loop_depth < 3;
        let helpers = self.helpers.iter().filter(|it| is_allowed && fits(it));
        self.random.choice(helpers.collect::<Vec<_>>()).cloned()
    }

    pub(super) fn pure_call(&mut self, ty: Type, depth: usize) -> Option<String> {
        let helper = self.find_helper(|it| it.result == ty && it.pointee.is_none())?;
        Some(format!("{}({})", helper.name, self.arguments(&helper, depth)))
    }

    pub(super) fn call_statement(&mut self) -> Option<String> {
        let frozen = self.scope.position.frozen;
        let helper = self.find_helper(|it| it.pointee.is_none_or(|to| Some(to.1) != frozen))?;
        let mut arguments = self.arguments(&helper, 1);
        if let Some((ty, space)) = helper.pointee {
            arguments += &format!(", {}", self.address(ty, space)?);
        }
        Some(self.hash(helper.result, &format!("{}({arguments})", helper.name)))
    }
}
