//! What the illegal numbers of a buffer have in common, which often names the faulty part.
//!
//! A likeness is only worth telling if the buffer's other numbers do not all share it: the results of
//! a reduction all come from lane 0, right or wrong.

use refcl::internal::Writer;
use refcl_interp::NdRange;
use refcl_launch::{Element, Number};

/// Fewer numbers than this may be alike by chance.
const FEWEST_ALIKE: usize = 4;
/// The writers of at most so many illegal numbers are looked up, and of so many others.
const MOST_LOOKED_UP: [usize; 2] = [1 << 14, 1 << 10];

/// The offsets of some of the illegal numbers, and of some of all of them.
pub fn samples(element: &Element, bytes: usize, illegal: &[usize]) -> [Vec<usize>; 2] {
    if illegal.len() < FEWEST_ALIKE {
        return Default::default();
    }
    let mut random = fastrand::Rng::with_seed(0);
    let all = element.slots(bytes).map(|slot| slot.offset);
    [
        random.choose_multiple(illegal.iter().copied(), MOST_LOOKED_UP[0]),
        random.choose_multiple(all, MOST_LOOKED_UP[1]),
    ]
}

/// The one value that all of them have.
fn shared<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|it| it == *first))
}

pub fn of_writers(
    wrong: &[Option<Writer>],
    all: &[Option<Writer>],
    range: &NdRange,
    sub_group_size: u32,
) -> Vec<String> {
    if !wrong.is_empty() && wrong.iter().all(Option::is_none) {
        return vec!["on refcl, no work-item writes any of them".into()];
    }
    let telling = |property: &dyn Fn(&Writer) -> String| {
        let value = shared(wrong.iter().map(|it| it.as_ref().map(property)))??;
        all.iter().flatten().any(|it| property(it) != value).then_some(value)
    };
    let [width, height, _] = range.local;
    let local_id = |it: &Writer| {
        it.work_item
            .local
            .iter()
            .zip([1, width, width * height])
            .map(|(id, stride)| id * stride)
            .sum::<u32>()
    };
    if let Some(work_item) =
        telling(&|it| format!("all come from work-item {:?}", it.work_item.global))
    {
        return vec![work_item];
    }
    // The longest period says the most.
    let periods = (1..=sub_group_size.ilog2()).rev().map(|power| 1 << power);
    let mut lanes = periods.filter_map(|period| {
        let whole = if period == sub_group_size {
            "each sub-group".into()
        } else {
            format!("every {period} work-items")
        };
        telling(&|it| format!("all come from lane {} of {whole}", local_id(it) % period))
    });
    let is_flat = range.dimensions < 2;
    let patterns = [
        telling(&|it| format!("all come from work-group {:?}", it.work_item.group)),
        telling(&|it| format!("all come from column {} of the launch", it.work_item.global[0]))
            .filter(|_| !is_flat),
        telling(&|it| format!("all come from row {} of the launch", it.work_item.global[1])),
        telling(&|it| {
            format!("all come from work-item {:?} of each work-group", it.work_item.local)
        })
        .or_else(|| lanes.next()),
        telling(&|it| format!("all are written at {}", it.location)),
    ];
    patterns.into_iter().flatten().collect()
}

/// `before` is the buffer as the launch began.
pub fn of_values(
    element: &Element,
    illegal: &[usize],
    before: &[u8],
    actual: &[u8],
) -> Vec<String> {
    let mut offsets = illegal.iter().peekable();
    let slots: Vec<_> = element
        .slots(actual.len())
        .filter(|slot| offsets.next_if_eq(&&slot.offset).is_some())
        .collect();
    let values = || slots.iter().map(|slot| slot.read(actual));
    if !slots.is_empty() && slots.iter().map(|slot| slot.read(before)).eq(values()) {
        return vec!["they still hold what they did before the launch".into()];
    }
    if slots.len() < FEWEST_ALIKE {
        return Vec::new();
    }
    let member =
        |slot: &refcl_launch::Slot| slot.subscript().split_once(']').map(|it| it.1.to_owned());
    let patterns = [
        shared(values()).map(|value: Number| format!("all are {value}")),
        shared(slots.iter().map(member))
            .flatten()
            .filter(|_| element.width() > 1)
            .map(|it| format!("all are the member {it}")),
    ];
    patterns.into_iter().flatten().collect()
}
