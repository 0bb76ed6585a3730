//! The bytes that a command touches, and a table that is searched by overlap.

use std::collections::BTreeMap;
use std::ops::Range;

/// A box of bytes at a host address. Its rows do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    /// First, so that regions sort by it.
    start: usize,
    /// Bytes in a row, rows in a slice, and slices.
    extent: [usize; 3],
    /// From one row to the next, and from one slice to the next.
    pitches: [usize; 2],
}

impl Region {
    pub fn linear(start: usize, bytes: usize) -> Self {
        Self { start, extent: [bytes, 1, 1], pitches: [bytes; 2] }
    }

    pub fn new(start: usize, extent: [usize; 3], pitches: [usize; 2]) -> Self {
        let region = Self { start, extent, pitches };
        let has_gaps = region.end() - start != region.bytes();
        if has_gaps { region } else { Self::linear(start, region.bytes()) }
    }

    fn bytes(&self) -> usize {
        self.extent.iter().product()
    }

    fn row_start(&self, row: usize, slice: usize) -> usize {
        self.start + row * self.pitches[0] + slice * self.pitches[1]
    }

    fn end(&self) -> usize {
        self.row_start(self.extent[1] - 1, self.extent[2] - 1) + self.extent[0]
    }

    /// From its first byte to its last, with any gaps.
    pub(super) fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// In the order of their addresses.
    fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let [bytes, rows, slices] = self.extent;
        let starts =
            (0..slices).flat_map(move |slice| (0..rows).map(move |row| self.row_start(row, slice)));
        starts.map(move |start| start..start + bytes)
    }

    /// How many of its bytes lie below an address.
    fn bytes_below(&self, address: usize) -> usize {
        let ([bytes, rows, slices], [row_pitch, slice_pitch]) = (self.extent, self.pitches);
        let offset = address.saturating_sub(self.start);
        let slice = (offset / slice_pitch.max(1)).min(slices - 1);
        let in_slice = offset - slice * slice_pitch;
        let row = (in_slice / row_pitch.max(1)).min(rows - 1);
        (slice * rows + row) * bytes + (in_slice - row * row_pitch).min(bytes)
    }

    /// Whether the two lie in different columns of one matrix, as tiles side by side do.
    fn is_beside(&self, other: &Self) -> bool {
        let pitch = self.pitches[0];
        let keeps_columns =
            |region: &Self| region.pitches.iter().all(|it| it.is_multiple_of(pitch));
        pitch > 0 && keeps_columns(self) && keeps_columns(other) && {
            let shift = (other.start % pitch + pitch - self.start % pitch) % pitch;
            self.extent[0] <= shift && shift + other.extent[0] <= pitch
        }
    }

    pub fn shared_bytes(&self, other: &Self) -> usize {
        if self.end() <= other.start || other.end() <= self.start || self.is_beside(other) {
            return 0;
        }
        let mut pair = [self, other];
        pair.sort_by_key(|region| region.extent[1] * region.extent[2]);
        let [few_rows, many_rows] = pair;
        let shared =
            |row: Range<usize>| many_rows.bytes_below(row.end) - many_rows.bytes_below(row.start);
        few_rows.rows().map(shared).sum()
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        self.shared_bytes(other) == other.bytes()
    }
}

/// Regions are kept apart by their spans, rounded up to a power of two. Among those of one span,
/// the ones that can reach an address start at most that far below it, and so are neighbours.
#[derive(Debug)]
pub struct RegionMap<Value>(BTreeMap<usize, BTreeMap<Region, Value>>);

impl<Value> Default for RegionMap<Value> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Value: Default> RegionMap<Value> {
    fn of_same_span(&mut self, region: Region) -> &mut BTreeMap<Region, Value> {
        self.0.entry((region.end() - region.start).next_power_of_two()).or_default()
    }

    pub fn entry(&mut self, region: Region) -> &mut Value {
        self.of_same_span(region).entry(region).or_default()
    }

    pub fn remove(&mut self, region: Region) {
        self.of_same_span(region).remove(&region);
    }

    /// The entries that share a byte with `region`.
    pub fn overlapping(&self, region: Region) -> impl Iterator<Item = (&Region, &Value)> {
        let near =
            self.0.iter().flat_map(move |(&span, entries)| entries.range(near(region, span)));
        near.filter(move |(other, _)| other.shared_bytes(&region) > 0)
    }

    pub(super) fn remove_covered(&mut self, region: Region) {
        for (&span, entries) in &mut self.0 {
            entries.extract_if(near(region, span), |other, _| region.covers(other)).for_each(drop);
        }
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(&mut Value) -> bool) {
        self.0.values_mut().for_each(|entries| entries.retain(|_, value| keep(value)));
    }
}

/// The keys of all regions up to `span` long that can overlap `region`.
fn near(region: Region, span: usize) -> Range<Region> {
    Region::linear(region.start.saturating_sub(span), 0)..Region::linear(region.end(), 0)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn overlaps_are_those_of_the_sets_of_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut table = RegionMap::<BTreeSet<usize>>::default();
        let mut all = BTreeMap::new();
        for _ in 0..300 {
            let (start, extent) = (random.usize(..200), [(); 3].map(|()| random.usize(1..4)));
            let row = random.choice([extent[0], 5, 8]).unwrap();
            let slice = row * extent[1] + random.choice([0, 1, row]).unwrap();
            let bytes: BTreeSet<_> = (0..extent.iter().product())
                .map(|at: usize| {
                    [at % extent[0], at / extent[0] % extent[1], at / extent[0] / extent[1]]
                })
                .map(|[x, y, z]| start + x + y * row + z * slice)
                .collect();
            let region = Region::new(start, extent, [row, slice]);
            for (other, others) in &all {
                assert_eq!(region.shared_bytes(other), bytes.intersection(others).count());
            }
            let expected = all.values().filter(|others| !bytes.is_disjoint(others));
            assert_eq!(table.overlapping(region).count(), expected.count());
            all.insert(region, bytes.clone());
            *table.entry(region) = bytes;
        }
    }
}
