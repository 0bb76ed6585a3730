//! Guard bytes round each buffer, which show a write that strays past its ends.

use refcl_launch::{Launch, Storage, Value};

/// A multiple of any device's alignment for a sub-buffer.
const DRIVER_GUARD_BYTES: usize = 4096;

/// A write outside a buffer.
#[derive(Clone, Debug)]
pub struct StrayWrite {
    pub buffer: String,
    /// Of the first changed byte on one side, counted from the buffer's start.
    pub offset: i64,
    pub bytes: usize,
    pub buffer_bytes: usize,
}

pub struct Guarded<'a> {
    launch: &'a Launch,
    /// For each storage, the guard's bytes before it and after it.
    pub sizes: Vec<[usize; 2]>,
}

/// Never zero, nor all ones, and unlike its neighbours.
fn guard_byte(position: usize) -> u8 {
    0x81 + (position % 0x7d) as u8
}

/// The first argument or variable that is in a storage.
pub fn name_of(launch: &Launch, storage: usize) -> &str {
    launch.memories().find(|it| it.1.storage == storage).map_or("", |it| &it.0.name)
}

impl<'a> Guarded<'a> {
    pub fn new(launch: &'a Launch, sizes: Vec<[usize; 2]>) -> Self {
        Self { launch, sizes }
    }

    /// Images and variables are the driver's own to lay out, so they get none.
    pub fn for_driver(launch: &'a Launch, max_allocation_bytes: u64) -> Self {
        let size = |(index, storage): (usize, &Storage)| {
            let is_there = |it: &&refcl_launch::Binding| matches!(&it.value, Value::Memory(memory) if memory.storage == index);
            let is_buffer = !launch.variables.iter().any(|it| is_there(&it))
                && launch
                    .memories()
                    .all(|(_, memory)| memory.storage != index || memory.image.is_none());
            let has_room = (storage.len() + 2 * DRIVER_GUARD_BYTES) as u64 <= max_allocation_bytes;
            [if is_buffer && has_room { DRIVER_GUARD_BYTES } else { 0 }; 2]
        };
        Self::new(launch, launch.storages.iter().enumerate().map(size).collect())
    }

    pub fn storage(&self, index: usize) -> Storage {
        let [before, after] =
            self.sizes[index].map(|size| Vec::from_iter((0..size).map(guard_byte)));
        [&before, &self.launch.storages[index][..], &after].concat().into()
    }

    /// The launch with its arguments inside the larger storages.
    pub fn launch(&self) -> Launch {
        let Launch { units, kernel, sizes, arguments, variables, .. } = self.launch;
        let storages = (0..self.sizes.len()).map(|index| self.storage(index)).collect();
        let (mut arguments, mut variables) = (arguments.clone(), variables.clone());
        for binding in arguments.iter_mut().chain(&mut variables) {
            if let Value::Memory(memory) = &mut binding.value {
                let [before, _] = self.sizes[memory.storage];
                memory.range = memory.range.start + before..memory.range.end + before;
            }
        }
        Launch {
            units: units.clone(),
            kernel: kernel.clone(),
            sizes: sizes.clone(),
            storages,
            arguments,
            variables,
        }
    }

    /// Gives the storages without their guards, and the writes to those.
    pub fn take_apart(&self, results: Vec<Storage>) -> (Vec<Storage>, Vec<StrayWrite>) {
        let mut stray_writes = Vec::new();
        let mut inner = |(index, result): (usize, Storage)| {
            let ([before, _], buffer_bytes) =
                (self.sizes[index], self.launch.storages[index].len());
            let end = before + buffer_bytes;
            for (start, guard) in
                [(-(before as i64), &result[..before]), (buffer_bytes as i64, &result[end..])]
            {
                let mut changed = (0..guard.len()).filter(|&it| guard[it] != guard_byte(it));
                if let Some(first) = changed.next() {
                    let buffer = name_of(self.launch, index).into();
                    stray_writes.push(StrayWrite {
                        buffer,
                        offset: start + first as i64,
                        bytes: 1 + changed.count(),
                        buffer_bytes,
                    });
                }
            }
            result[before..end].to_vec().into()
        };
        let storages = results.into_iter().enumerate().map(&mut inner).collect();
        (storages, stray_writes)
    }
}
