//! Writes types as C does.

use refcl_builtins::types::{AddressSpace, Permission};
use refcl_library::image_name;

use super::{Kind, Qualifiers, Type, Types};

impl Types {
    pub fn spell(&self, ty: Type) -> String {
        self.spell_around(ty, String::new())
    }

    /// Writes the declaration that gives `declarator` this type.
    pub fn spell_around(&self, ty: Type, declarator: String) -> String {
        let qualifiers = spell_qualifiers(ty.qualifiers);
        let base = match ty.kind {
            Kind::Pointer(pointee) => {
                let pointee = self.interned[pointee];
                let starred = format!("*{qualifiers}{declarator}");
                let starred = starred.trim_end();
                let declarator =
                    if pointee.is_array() { format!("({starred})") } else { starred.to_owned() };
                return self.spell_around(pointee, declarator);
            }
            Kind::Array(element, length) => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                let element = self.interned[element].qualified(ty.qualifiers);
                return self.spell_around(element, format!("{declarator}[{length}]"));
            }
            Kind::Function(signature) => {
                let signature = &self.signatures[signature];
                let parameters = self.spell_list(signature.parameters.iter().copied());
                return self.spell_around(signature.result, format!("{declarator}({parameters})"));
            }
            Kind::Block(signature) => {
                let function = Type::new(Kind::Function(signature));
                return self.spell_around(function, format!("(^{declarator})"));
            }
            Kind::Record(record) => {
                let record = &self.records[record];
                let keyword = if record.is_union { "union" } else { "struct" };
                match (&record.tag, &record.alias) {
                    (Some(tag), _) => format!("{keyword} {tag}"),
                    (None, Some(alias)) => alias.to_string(),
                    (None, None) => format!("unnamed {keyword}"),
                }
            }
            Kind::Numbers(element, 1) => element.name().to_owned(),
            Kind::Numbers(element, count) => format!("{}{count}", element.name()),
            Kind::Atomic(element) => format!("atomic_{}", element.name()),
            Kind::Image(image) => {
                format!(
                    "{} {}",
                    spell_access(image.permission),
                    image_name(image.kind, image.depth)
                )
            }
            Kind::Pipe(packet, permission) => {
                format!("{} pipe {}", spell_access(permission), self.spell(self.interned[packet]))
            }
            Kind::ReserveId => "reserve_id_t".to_owned(),
            Kind::Enqueue(ty) => ty.name().to_owned(),
            Kind::AtomicFlag => "atomic_flag".to_owned(),
            Kind::Sampler => "sampler_t".to_owned(),
            Kind::Event => "event_t".to_owned(),
            Kind::Void => "void".to_owned(),
            Kind::Error => "?".to_owned(),
        };
        let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{qualifiers}{base}{gap}{declarator}")
    }

    /// Writes the types of parameters or arguments.
    pub fn spell_list(&self, types: impl Iterator<Item = Type>) -> String {
        types.map(|ty| self.spell(ty.unqualified())).collect::<Vec<_>>().join(", ")
    }

    /// Writes a type with no qualifier at any level and no spaces, as argument queries give it.
    pub fn spell_bare(&self, ty: Type) -> String {
        match (self.pointee(ty), ty.kind) {
            (Some(pointee), _) => self.spell_bare(pointee) + "*",
            (None, Kind::Image(image)) => image_name(image.kind, image.depth),
            (None, Kind::Pipe(packet, _)) => self.spell(self.interned[packet]),
            _ => self.spell(ty.unqualified()),
        }
    }
}

fn spell_access(permission: Permission) -> &'static str {
    match permission {
        Permission::ReadOnly => "read_only",
        Permission::WriteOnly => "write_only",
        Permission::ReadWrite => "read_write",
    }
}

/// Each word is followed by a space. The two address spaces that go without saying are left out.
fn spell_qualifiers(qualifiers: Qualifiers) -> String {
    let space = qualifiers
        .space
        .filter(|space| !matches!(space, AddressSpace::Private | AddressSpace::Generic));
    let words = [
        space.map(AddressSpace::name),
        qualifiers.is_const.then_some("const"),
        qualifiers.is_volatile.then_some("volatile"),
        qualifiers.is_restrict.then_some("restrict"),
    ];
    words.into_iter().flatten().flat_map(|word| [word, " "]).collect()
}
