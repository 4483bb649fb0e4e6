//! Scratch space that workers reuse.

use std::sync::Mutex;

use crate::lock;

/// Threads past this many share shelves, which costs only speed.
const SHELVES: usize = 32;

/// A store of workspaces, which grows to one for each worker.
#[derive(Debug)]
pub struct Workspaces<W>(Box<[Shelf<W>; SHELVES]>);

/// A thread's idle workspaces. Each thread gets its own back, still in its cache, and the
/// alignment keeps the locks on separate cache lines.
#[derive(Debug)]
#[repr(align(64))]
struct Shelf<W>(Mutex<Vec<Box<W>>>);

impl<W> Default for Workspaces<W> {
    fn default() -> Self {
        Self(Box::new([const { Shelf(Mutex::new(Vec::new())) }; SHELVES]))
    }
}

impl<W> Workspaces<W> {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lends `work` an idle workspace, or one from `make` if there is none.
    pub fn with<T>(&self, make: impl FnOnce() -> W, work: impl FnOnce(&mut W) -> T) -> T {
        let shelf = &self.0[rayon::current_thread_index().unwrap_or(0) % SHELVES].0;
        let idle = lock(shelf).pop();
        let mut workspace = idle.unwrap_or_else(|| Box::new(make()));
        let result = work(&mut workspace);
        lock(shelf).push(workspace);
        result
    }
}
