//! What the code that is being generated may name and do.

use super::Generator;
use crate::case::Code;
use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Private,
    /// Global memory that nobody writes.
    Input,
    Constant,
    Global,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Read, written and pointed to.
    Object,
    /// Never pointed to, as a member of a union.
    Member,
    /// Only its own statement writes it, as a loop's counter.
    Fixed,
    /// The same throughout a work-group.
    Uniform,
}

/// An lvalue, or an array of them.
#[derive(Clone, Debug)]
pub(super) struct Place {
    /// `#` stands for an index below `length`.
    pub text: String,
    pub length: usize,
    pub ty: Type,
    pub space: Space,
    pub role: Role,
}

/// A variable that always points to an object that this work-item may use.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub name: String,
    pub ty: Type,
    pub space: Space,
}

#[derive(Default)]
pub(super) struct Scope {
    /// Lines before the declarations, which must never be deleted.
    pub set_up: String,
    pub declarations: Vec<Code>,
    pub places: Vec<Place>,
    pub pointers: Vec<Pointer>,
    /// The slots of every member of the work-group, with `@` for its local id.
    pub shared: Vec<Place>,
    /// Pairs of variables of one struct type.
    pub twins: Vec<[String; 2]>,
    /// Calls of an atomic function, with `#` for an index and `@` for an operand.
    pub tallies: Vec<String>,
    /// Labels that a `goto` may name, but that are still to be placed.
    pub pending_labels: Vec<String>,
    /// What a helper returns. A kernel has nothing.
    pub result: Option<Type>,
    /// The statements that the function may still get.
    pub budget: usize,
    pub position: Position,
}

/// What holds at the statement that is being generated.
#[derive(Clone, Default)]
pub(super) struct Position {
    pub depth: usize,
    pub loop_depth: usize,
    /// Whether the whole work-group gets here together, and goes on together.
    pub is_converged: bool,
    /// Whether expressions must be the same throughout the work-group.
    pub wants_uniform: bool,
    pub may_break: bool,
    pub may_continue: bool,
    pub may_return: bool,
    /// Whether a jump may land here.
    pub may_label: bool,
    pub labels: Vec<String>,
    /// The counters of the loops around here that no jump enters.
    pub counters: Vec<String>,
    /// The space in which work-items are reading each other's slots.
    pub frozen: Option<Space>,
}

impl Space {
    pub fn qualifier(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Input => "global const",
            Self::Constant => "constant",
            Self::Global => "global",
            Self::Local => "local",
        }
    }

    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Input | Self::Constant)
    }
}

impl Place {
    pub fn private(text: String, ty: Type, role: Role) -> Self {
        Self { text, length: 1, ty, space: Space::Private, role }
    }
}

impl Position {
    /// Forbids every jump out of what follows.
    pub fn confine(&mut self) {
        (self.may_break, self.may_continue, self.may_return) = (false, false, false);
        self.may_label = false;
        self.labels.clear();
    }
}

impl Generator {
    /// Generates something at a changed position.
    pub(super) fn at<T>(
        &mut self,
        change: impl FnOnce(&mut Position),
        generate: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.scope.position.clone();
        change(&mut self.scope.position);
        let generated = generate(self);
        self.scope.position = outer;
        generated
    }

    pub(super) fn uniformly<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        self.at(|position| position.wants_uniform = true, generate)
    }

    pub(super) fn declare(&mut self, declaration: String) {
        self.scope.declarations.push(Code::line(declaration));
    }

    pub(super) fn find_place(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let wants_uniform = self.scope.position.wants_uniform;
        let places = self.scope.places.iter().filter(|place| {
            let is_fixed_array = place.space.is_read_only() && place.text.contains('#');
            fits(place) && (!wants_uniform || place.role == Role::Uniform || is_fixed_array)
        });
        self.random.choice(places.collect::<Vec<_>>()).cloned()
    }

    pub(super) fn writable_place(&mut self, fits: impl Fn(&Place) -> bool) -> Option<Place> {
        let frozen = self.scope.position.frozen;
        self.find_place(|place| {
            let is_open = !place.space.is_read_only() && Some(place.space) != frozen;
            is_open && matches!(place.role, Role::Object | Role::Member) && fits(place)
        })
    }

    /// The place with its index filled in.
    pub(super) fn lvalue(&mut self, place: &Place, depth: usize) -> String {
        if !place.text.contains('#') {
            return place.text.clone();
        }
        place.text.replace('#', &self.index(place.length, depth))
    }
}
