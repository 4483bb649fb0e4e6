//! Scratch space that workers reuse.

use std::sync::Mutex;

use crate::lock;

/// A store of workspaces, which grows to one for each worker that is busy at the same time.
#[derive(Debug)]
pub struct Workspaces<W>(Mutex<Vec<Box<W>>>);

impl<W> Default for Workspaces<W> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<W> Workspaces<W> {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lends `work` an idle workspace, or one from `make` if there is none.
    pub fn with<T>(&self, make: impl FnOnce() -> W, work: impl FnOnce(&mut W) -> T) -> T {
        let idle = lock(&self.0).pop();
        let mut workspace = idle.unwrap_or_else(|| Box::new(make()));
        let result = work(&mut workspace);
        lock(&self.0).push(workspace);
        result
    }
}
