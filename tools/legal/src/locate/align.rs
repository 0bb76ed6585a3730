//! Pairs one work-item's notes from the device with its notes from refcl.
//!
//! They match one for one, unless `#if` gives the two compilers different code, or a branch goes
//! another way. A line that only one side has is held against what the other side last gave the same
//! variable.

use std::collections::{HashMap, HashSet};

use super::log::Note;
use super::rewrite::Probe;
use super::{Event, Suspect};

/// The pairs to rule on, in order, and then where the two went different ways, if they did.
pub fn pairs(
    ours: &[Note],
    theirs: &[Note],
    probes: &[Probe],
    compiled_there: &HashSet<usize>,
) -> Vec<Suspect> {
    let key =
        |note: &Note| (probes[note.probe].spot.subject.as_str(), note.component, note.value.ty);
    let is_only_ours = |note: &Note| !compiled_there.contains(&note.probe);
    let is_only_theirs = |note: &Note| probes[note.probe].is_foreign;
    let (mut our_latest, mut their_latest) = (HashMap::new(), HashMap::new());
    let (mut suspects, mut ours, mut theirs) =
        (Vec::new(), ours.iter().peekable(), theirs.iter().peekable());
    let mut time = 0;
    loop {
        let (our, their, event) = match (ours.peek().copied(), theirs.peek().copied()) {
            (Some(our), Some(their))
                if our.probe == their.probe
                    || is_only_ours(our) && is_only_theirs(their) && key(our) == key(their) =>
            {
                (ours.next(), theirs.next(), Event::Computed)
            }
            (_, Some(their)) if is_only_theirs(their) => (None, theirs.next(), Event::OnlyOnDevice),
            (Some(our), _) if is_only_ours(our) => (ours.next(), None, Event::SkippedOnDevice),
            (None, None) => return suspects,
            (our, their) => {
                let at = our.or(their).map(|&at| Suspect {
                    at,
                    ours: None,
                    theirs: None,
                    event: Event::OtherPath,
                    time,
                });
                suspects.extend(at);
                return suspects;
            }
        };
        our_latest.extend(our.map(|it| (key(it), *it)));
        their_latest.extend(their.map(|it| (key(it), *it)));
        time = our.map_or(time, |it| it.time);
        if let Some(&at) = their.or(our) {
            let [ours, theirs] =
                [&our_latest, &their_latest].map(|latest| latest.get(&key(&at)).copied());
            suspects.push(Suspect { at, ours, theirs, event, time });
        }
    }
}
