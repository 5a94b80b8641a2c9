//! Reverts a test's changes to the variables that closures capture. Rhai stores those in shared
//! cells, so a copy of the scope does not isolate them.

use std::collections::HashMap;

use rhai::Dynamic;

/// Each accessed cell with its original value, by address.
#[derive(Default)]
pub struct UndoLog(HashMap<*const Dynamic, (Dynamic, Dynamic)>);

impl UndoLog {
    /// Saves the value of `variable` if it is a writable shared cell that is not yet in the log.
    pub fn record_variable(&mut self, variable: &Dynamic) {
        if variable.is_shared()
            && !variable.is_read_only()
            && let Some(value) = variable.read_lock::<Dynamic>()
        {
            let entry = self.0.entry(std::ptr::from_ref(&*value));
            entry.or_insert_with(|| (variable.clone(), value.clone()));
        }
    }

    pub fn roll_back(self) {
        for (mut variable, original_value) in self.0.into_values() {
            if let Some(mut value) = variable.write_lock::<Dynamic>() {
                *value = original_value;
            }
        }
    }
}
