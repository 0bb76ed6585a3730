//! Shrinks a failing case by deleting statements, the outer and the later ones first.

use crate::Case;
use crate::case::Code;

/// `still_fails` must be false for a case that does not build.
pub fn reduce(mut case: Case, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
    while shrink(&mut case, &[], &mut still_fails) {}
    case
}

/// Says whether anything was deleted from the body that `path` leads to.
fn shrink(case: &mut Case, path: &[usize], still_fails: &mut impl FnMut(&Case) -> bool) -> bool {
    let mut has_shrunk = false;
    for index in (0..body(case, path).len()).rev() {
        let deleted = body(case, path).remove(index);
        if still_fails(case) {
            has_shrunk = true;
        } else {
            body(case, path).insert(index, deleted);
            has_shrunk |= shrink(case, &[path, &[index]].concat(), still_fails);
        }
    }
    has_shrunk
}

fn body<'a>(case: &'a mut Case, path: &[usize]) -> &'a mut Vec<Code> {
    path.iter().fold(&mut case.code, |body, &index| &mut body[index].body)
}
