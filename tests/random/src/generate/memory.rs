//! Declares what a function works on: variables, aggregates, buffers and pointers.

use super::Generator;
use super::scope::{Place, Pointer, Role, Space};
use crate::case::Argument;
use crate::choice::{Chooser, weighted};
use crate::types::{Class, Type};

/// The counters that one atomic operation is applied to.
pub(super) const TALLY_LENGTH: usize = 8;
pub(super) const COMMUTATIVE_ATOMICS: [&str; 7] = ["add", "sub", "min", "max", "and", "or", "xor"];
/// Two areas of this size fit the local memory that every device has.
const MAX_LOCAL_AREA_BYTES: usize = 12 << 10;
const MAX_CONSTANT_BYTES: usize = 16 << 10;

impl Generator {
    pub(super) fn declare_variable(&mut self, ty: Type, role: Role) {
        let name = self.name("v");
        let value = if role == Role::Uniform || self.one_in(3) {
            self.uniformly(|it| it.value(ty, 1))
        } else {
            self.value(ty, 1)
        };
        let qualifier = if self.one_in(40) { "volatile " } else { "" };
        self.declare(format!("{qualifier}{ty} {name} = {value};"));
        let role = if role == Role::Object && !qualifier.is_empty() { Role::Member } else { role };
        self.scope.places.push(Place::private(name, ty, role));
    }

    pub(super) fn declare_private_object(&mut self) {
        let ty = self.any_type();
        weighted!(self;
            10 => self.declare_variable(ty, Role::Object),
            3 => self.declare_array(ty),
            1 => self.declare_structs(),
            1 => self.declare_union(),
        );
    }

    /// The elements that it leaves out are zero.
    fn initializer(&mut self, ty: Type, length: usize) -> String {
        let values: Vec<_> =
            (0..self.random.usize(1..=length.min(4))).map(|_| self.value(ty, 0)).collect();
        format!("{{ {} }}", values.join(", "))
    }

    fn declare_array(&mut self, ty: Type) {
        let (name, length) = (self.name("a"), self.pick(&[1, 2, 3, 4, 5, 8, 13, 40]));
        let values = self.initializer(ty, length);
        self.declare(format!("{ty} {name}[{length}] = {values};"));
        let element = Place::private(format!("{name}[#]"), ty, Role::Object);
        self.scope.places.push(Place { length, ..element });
    }

    /// Two structs, alone or as an array, which can be copied to each other.
    fn declare_structs(&mut self) {
        let (tag, name) = (self.program_name("struct"), self.name("s"));
        let fields: Vec<_> = (0..self.random.u8(1..4))
            .map(|_| (self.name("f"), self.any_type(), self.pick(&[1, 1, 2, 3])))
            .collect();
        let members = fields.iter().map(|(field, ty, length)| format!("{ty} {field}[{length}]; "));
        self.define(format!("typedef struct {{ {}}} {tag};", members.collect::<String>()));
        let [first, second] = [(); 2].map(|()| {
            let values = fields.iter().map(|&(_, ty, length)| self.initializer(ty, length));
            format!("{{ {} }}", values.collect::<Vec<_>>().join(", "))
        });
        let (declaration, twins) = if self.random.bool() {
            let twins = ["lid & 1", "~lid & 1"].map(|index| format!("{name}[{index}]"));
            (format!("{name}[2] = {{ {first}, {second} }}"), twins)
        } else {
            let twins = [name.clone(), format!("{name}b")];
            (format!("{name} = {first}, {name}b = {second}"), twins)
        };
        self.declare(format!("{tag} {declaration};"));
        for (field, ty, length) in fields {
            for twin in &twins {
                let element = Place::private(format!("{twin}.{field}[#]"), ty, Role::Object);
                self.scope.places.push(Place { length, ..element });
            }
        }
        self.scope.twins.push(twins);
    }

    fn declare_union(&mut self) {
        let (name, value) = (self.name("n"), self.value(Type::ULONG, 1));
        let mut members = String::new();
        for _ in 0..2 {
            let (field, mut ty) = (self.name("f"), Type::random_integer(&mut self.random));
            if self.one_in(3) {
                ty = ty.with_width(8 / ty.size());
            }
            let length = 8 / ty.size();
            members += &format!("{ty} {field}[{length}]; ");
            let element = Place::private(format!("{name}.{field}[#]"), ty, Role::Member);
            self.scope.places.push(Place { length, ..element });
        }
        self.declare(format!("union {{ ulong all; {members}}} {name} = {{ {value} }};"));
        self.scope.places.push(Place::private(format!("{name}.all"), Type::ULONG, Role::Member));
    }

    pub(super) fn declare_input(&mut self, ty: Type) {
        let (name, length) = (self.name("in"), 2 * self.items() + 64);
        let is_constant = length * ty.size() <= MAX_CONSTANT_BYTES && self.one_in(4);
        let space = if is_constant { Space::Constant } else { Space::Input };
        let argument = Argument::Buffer { element: ty, length, is_written: false };
        self.add_argument(format!("{} {ty} *{name}", space.qualifier()), argument);
        let element = Place { text: format!("{name}[#]"), length, ty, space, role: Role::Object };
        if !ty.is_vector() && self.one_in(3) {
            let width = self.pick(&[2, 3, 4, 8]);
            let (text, length) = match self.random.bool() {
                true => (format!("vload{width}(#, {name})"), length / width),
                false => (format!("vload{width}(0, {name} + #)"), length - width),
            };
            let ty = ty.with_width(width);
            self.scope.places.push(Place { text, length, ty, space, role: Role::Fixed });
        }
        if !ty.is_float() && self.one_in(4) {
            let text = format!("(({} uchar *){name})[#]", space.qualifier());
            let ty = Type::UINT.with_bits(8);
            self.scope.places.push(Place { text, length, ty, space, role: Role::Fixed });
        }
        self.scope.places.push(element);
    }

    pub(super) fn declare_table(&mut self) {
        let (name, ty, length) = (self.program_name("table"), self.any_type().component(), 6);
        // Some peers do not take `NAN` for a constant.
        let values: Vec<_> = (0..length).map(|_| self.literal(ty).replace("NAN", "0")).collect();
        self.define(format!("constant {ty} {name}[] = {{ {} }};", values.join(", ")));
        let text = format!("{name}[#]");
        self.scope.places.push(Place {
            text,
            length,
            ty,
            space: Space::Constant,
            role: Role::Object,
        });
    }

    /// Global or local memory in which each work-item owns a few slots.
    pub(super) fn declare_area(&mut self, ty: Type, space: Space) {
        let (name, slots) = (self.name("m"), self.pick(&[1, 1, 2, 3, 4]));
        let owners = if space == Space::Local { self.group_size() } else { self.items() };
        let (length, bytes) = (owners * slots, owners * slots * ty.size());
        let owner = match space {
            Space::Local if bytes > MAX_LOCAL_AREA_BYTES => return,
            Space::Local => "@".into(),
            _ if self.random.bool() => "gid".into(),
            _ => format!("(group * {} + @)", self.group_size()),
        };
        // The factor is a prime above every count of work-items.
        let owner = weighted!(self;
            5 => owner,
            1 => format!("({} - {owner})", owners - 1),
            1 => format!("(({owner} * 10007u + 5) % {owners})"),
        );
        let text = weighted!(self;
            1 => format!("{name}[{owner} * {slots} + #]"),
            1 => format!("{name}[# * {owners} + {owner}]"),
        );
        let all = Place { text, length: slots, ty, space, role: Role::Object };
        let own = Place { text: all.text.replace('@', "lid"), ..all.clone() };
        let parameter = format!("{} {ty} *{name}", space.qualifier());
        if space == Space::Local {
            if self.random.bool() {
                self.add_argument(parameter, Argument::Local { bytes });
            } else {
                self.scope.set_up += &format!("\n    local {ty} {name}[{length}];");
            }
            let (slot, value) = (own.text.replace('#', "i"), self.value(ty, 1));
            self.scope.set_up +=
                &format!("\n    for (int i = 0; i < {slots}; i++) {slot} = {value};");
        } else {
            self.add_argument(
                parameter,
                Argument::Buffer { element: ty, length, is_written: true },
            );
        }
        if all.text.contains('@') {
            self.scope.shared.push(all);
        }
        self.scope.places.push(own);
    }

    /// Global counters that all work-items change by one commutative operation.
    pub(super) fn declare_tally(&mut self) {
        let name = self.name("tally");
        let element = Type::INT.with_class(self.pick(&[Class::Signed, Class::Unsigned]));
        let argument = Argument::Buffer { element, length: TALLY_LENGTH, is_written: true };
        self.add_argument(format!("global {element} *{name}"), argument);
        let operation = self.pick(&COMMUTATIVE_ATOMICS);
        self.scope.tallies.push(format!("atomic_{operation}({name} + #, ({element})@);"));
    }

    /// A pointer, alone or in a struct or an array.
    pub(super) fn declare_pointer(&mut self) {
        let Some(target) = self.find_place(|place| place.role == Role::Object) else { return };
        let (name, ty, space) = (self.name("p"), target.ty, target.space);
        let (pointee, address) = (format!("{} {ty}", space.qualifier()), self.lvalue(&target, 1));
        let (declaration, name) = weighted!(self;
            4 => (format!("{pointee} *{name} = &{address};"), name),
            1 => (
                format!("struct {{ char tag; {pointee} *to; }} {name} = {{ 1, &{address} }};"),
                format!("{name}.to"),
            ),
            1 => (
                format!("{pointee} *{name}[2] = {{ &{address}, &{address} }};"),
                format!("{name}[lid & 1]"),
            ),
        );
        self.declare(declaration);
        self.add_pointer(Pointer { name, ty, space });
    }

    pub(super) fn add_pointer(&mut self, pointer: Pointer) {
        let (text, Pointer { ty, space, .. }) = (format!("(*{})", pointer.name), &pointer);
        self.scope.places.push(Place {
            text,
            length: 1,
            ty: *ty,
            space: *space,
            role: Role::Object,
        });
        self.scope.pointers.push(pointer);
    }

    /// The address of an object that this work-item may use, if there is one.
    pub(super) fn address(&mut self, ty: Type, space: Space) -> Option<String> {
        let mut plain = || {
            let place =
                self.find_place(|it| (it.ty, it.space, it.role) == (ty, space, Role::Object))?;
            Some(format!("&{}", self.lvalue(&place, 1)))
        };
        let (first, second) = (plain()?, plain()?);
        let qualifier = space.qualifier();
        Some(weighted!(self;
            4 => first,
            3 => format!("({} ? {first} : {second})", self.condition(1)),
            1 => format!("({qualifier} {ty} *)((uintptr_t){first} + 4 - (ulong)4)"),
            1 => format!("({qualifier} {ty} *)(({qualifier} char *)({first} + 1) - sizeof({ty}))"),
        ))
    }
}
