//! Finds arguments that share memory which they must not: a `restrict` pointer with another, and an
//! image that is given for both reading and writing.
//!
//! Programs often pass one buffer twice and use different parts of it. So only a byte that really
//! is used through two pointers counts, and only if one of them writes it. If the write comes last,
//! as in an update in place, no compiler gains from moving it, and the finding is a warning.

use std::ops::Range;

use refcl_interp::{
    AllocationId, Argument, AtomicAccess, BatchObserver, ByteSet, Direction, Launch, Memory,
    MemoryAccess, Origin, View,
};
use refcl_ir::{ParameterKind, Site};

use super::inspect::{Breach, Inspector, Rule, Scene, inspect, lanes_where};
use super::{Check, Watch};
use crate::describe::verb;
use crate::lanes::Item;
use crate::live::Audience;
use crate::{Kind, Severity};

const AFTER_WRITE: Rule =
    Rule::new(Kind::Aliasing, "pass separate buffers, or take restrict off the parameters");
const IN_PLACE: Rule = Rule { severity: Severity::Warning, ..AFTER_WRITE };
const IMAGE_TWICE: Rule =
    Rule::new(Kind::Aliasing, "write to a second image, or use one read_write parameter");
const NO_ROOM: Rule = Rule::new(Kind::Unchecked, "give the process more memory");

#[derive(Debug)]
pub struct Aliases;

/// A pointer argument that overlaps another, with the bytes that were used through it.
struct Alias {
    id: AllocationId,
    host: Range<usize>,
    is_restrict: bool,
    /// The read ones, then the written ones. None if there was no room for them.
    used: Option<[ByteSet; 2]>,
}

#[derive(Default)]
struct Overlaps {
    pointers: Vec<Alias>,
    images: Option<[Origin; 2]>,
}

fn host_range(view: &View) -> Range<usize> {
    view.host_pointer().addr()..view.host_pointer().addr() + view.len()
}

impl Overlaps {
    fn new(launch: &Launch) -> Self {
        let parameters = launch.kernel.function().kernel_parameters();
        let arguments = launch.allocations.iter().filter_map(|(id, allocation)| {
            let Origin::Parameter(index) = allocation.origin else { return None };
            let (Argument::Buffer { view, .. } | Argument::Image { view, .. }) =
                &launch.arguments[index]
            else {
                return None;
            };
            Some((id, allocation.origin, &parameters[index], host_range(view)))
        });
        let (arguments, mut found) = (Vec::from_iter(arguments), Self::default());
        let is_written = |origin| launch.kernel.pointers().may_write(origin);
        for (id, origin, parameter, host) in &arguments {
            let overlaps = |other: &Range<usize>| other.start < host.end && host.start < other.end;
            let mut is_alias = false;
            for (_, other_origin, other, _) in
                arguments.iter().filter(|it| it.0 != *id && overlaps(&it.3))
            {
                match (parameter.kind, other.kind) {
                    (ParameterKind::Pointer(_), ParameterKind::Pointer(_)) => {
                        is_alias |= (parameter.is_restrict || other.is_restrict)
                            && (is_written(*origin) || is_written(*other_origin));
                    }
                    (
                        ParameterKind::Image { permission, .. },
                        ParameterKind::Image { permission: others, .. },
                    ) if permission != others => {
                        _ = found.images.get_or_insert([*origin, *other_origin])
                    }
                    _ => {}
                }
            }
            if is_alias {
                let set = || ByteSet::new(host.len()).ok();
                let (host, is_restrict) = (host.clone(), parameter.is_restrict);
                found.pointers.push(Alias {
                    id: *id,
                    used: set().zip(set()).map(Into::into),
                    host,
                    is_restrict,
                });
            }
        }
        found
    }
}

impl Check for Aliases {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        let overlaps = Overlaps::new(audience.describer.launch);
        (!overlaps.pointers.is_empty() || overlaps.images.is_some())
            .then(|| inspect(audience, overlaps))
    }
}

impl Inspector for Overlaps {
    fn batch<'b>(&'b self, scene: Scene<'b>) -> Box<dyn BatchObserver + 'b> {
        let kernel = Site { span: scene.describer.function.declared, inlined_at: None };
        let complain =
            |rule, action: String| scene.complain_of(rule, kernel, Item::default(), action.into());
        if let Some(images) = self.images.filter(|_| scene.turn == 0) {
            let [one, other] = images.map(|origin| scene.describer.memory(origin));
            complain(
                IMAGE_TWICE,
                format!("gets one image as {one} and as {other}, whose access differs"),
            );
        }
        if scene.turn == 0 && self.pointers.iter().any(|alias| alias.used.is_none()) {
            complain(NO_ROOM, "is not checked for its restrict pointers: memory ran short".into());
        }
        Box::new(Batch { aliases: &self.pointers, scene })
    }
}

struct Batch<'a> {
    aliases: &'a [Alias],
    scene: Scene<'a>,
}

impl Batch<'_> {
    fn note(&self, access: &MemoryAccess) {
        let Some(own) = self.aliases.iter().find(|it| it.id == access.allocation) else { return };
        let bytes =
            |lane| access.offset(lane) as usize..(access.offset(lane) + access.bytes) as usize;
        let writes = access.direction == Direction::Write;
        for other in
            self.aliases.iter().filter(|it| it.id != own.id && (it.is_restrict || own.is_restrict))
        {
            let Some([read, written]) = &other.used else { continue };
            let in_other = |offset: usize| {
                (own.host.start + offset).saturating_sub(other.host.start).min(other.host.len())
            };
            let earlier = [(AFTER_WRITE, written, "written"), (IN_PLACE, read, "read")];
            for (rule, used, done) in earlier.into_iter().take(if writes { 2 } else { 1 }) {
                let is_used =
                    |lane| used.has_any(in_other(bytes(lane).start)..in_other(bytes(lane).end));
                self.scene.complain(
                    rule,
                    access.site,
                    &lanes_where(access.mask, is_used),
                    |lane| {
                        let Scene { describer, launch, .. } = self.scene;
                        let element =
                            describer.element(own.id, access.offset(lane) as i64, access.bytes);
                        let (verb, other) =
                            (verb(access.direction), launch.allocations[other.id].origin);
                        let other = describer.memory(other);
                        Breach::from(format!(
                            "{verb} {element}, which was {done} through {other} despite restrict"
                        ))
                    },
                );
            }
        }
        if let Some(used) = &own.used {
            access.mask.lanes().for_each(|lane| _ = used[usize::from(writes)].insert(bytes(lane)));
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        self.aliases.iter().any(|alias| alias.id == allocation)
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.note(access);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&atomic.access);
    }

    /// Which use comes first must not depend on the threads.
    fn needs_turn(&self) -> bool {
        !self.aliases.is_empty()
    }
}
