//! The threads that help with launches. They are private, so the host's use of rayon is not
//! disturbed, and start with the first launch that needs them.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// With the id of the process that started it.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// Runs `work` on the calling thread and on up to `workers - 1` others, and waits for them all.
pub fn share(workers: usize, work: &(dyn Fn() + Sync)) {
    let has_threads = cfg!(not(target_family = "wasm"));
    match (has_threads && workers > 1).then(|| pool(workers - 1)).flatten() {
        Some(pool) => pool.in_place_scope(|scope| {
            (1..workers).for_each(|_| scope.spawn(|_| work()));
            work();
        }),
        None => work(),
    }
}

/// None if no threads can be had, or another launch is making them; the caller then works alone.
fn pool(threads: usize) -> Option<Arc<ThreadPool>> {
    // After a fork the lock may be held by a thread that no longer exists.
    let mut current = POOL.try_lock()?;
    let process = std::process::id();
    if current.as_ref().is_some_and(|(owner, _)| *owner != process) {
        // Its threads stayed in the parent, so it cannot be shut down.
        std::mem::forget(current.take());
    }
    if current.as_ref().is_none_or(|(_, pool)| pool.current_num_threads() < threads) {
        let builder = ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|n| format!("refcl-worker-{n}"));
        *current = Some((process, Arc::new(builder.build().ok()?)));
    }
    current.as_ref().map(|(_, pool)| pool.clone())
}
