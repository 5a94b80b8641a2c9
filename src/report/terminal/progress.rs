//! The progress bars at the bottom of the terminal: one for each running test, and a total.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Draws nothing unless standard error is a terminal.
pub struct ProgressDisplay {
    bars: MultiProgress,
    total_bar: ProgressBar,
    test_bars: BTreeMap<usize, ProgressBar>,
}

impl ProgressDisplay {
    pub fn new(test_count: usize) -> Self {
        let bars = MultiProgress::new();
        let total_bar = match test_count {
            0 | 1 => ProgressBar::hidden(),
            _ => bars.add(apply_style(
                ProgressBar::new(test_count as u64),
                "{bar:24.cyan/dim} {pos}/{len}",
            )),
        };
        Self { bars, total_bar, test_bars: BTreeMap::new() }
    }

    pub fn start_test(&mut self, index: usize, title: &str) {
        if self.bars.is_hidden() || self.test_bars.contains_key(&index) {
            return;
        }
        let bar =
            apply_style(ProgressBar::new_spinner(), "{spinner:.cyan} {elapsed:.dim} {wide_msg}");
        let bar = self.bars.insert(self.test_bars.len(), bar.with_message(title.to_owned()));
        bar.enable_steady_tick(Duration::from_millis(100));
        self.total_bar.tick();
        self.test_bars.insert(index, bar);
    }

    pub fn show_step(&self, index: usize, title: &str, step: &str) {
        if let Some(bar) = self.test_bars.get(&index) {
            bar.set_message(format!("{title}  {step}"));
        }
    }

    /// A hook is not part of the total.
    pub fn finish_test(&mut self, index: usize, is_hook: bool) {
        if let Some(bar) = self.test_bars.remove(&index) {
            bar.finish_and_clear();
            self.bars.remove(&bar);
        }
        self.total_bar.inc((!is_hook).into());
    }

    /// Hides the progress bars for the rest of the run, because they would overwrite a prompt.
    pub fn hide_bars(&self) {
        let _ = self.bars.clear();
        self.bars.set_draw_target(ProgressDrawTarget::hidden());
    }

    /// Hides the progress bars while `write` prints.
    pub fn suspend_bars(&self, write: impl FnOnce()) {
        self.bars.suspend(write);
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.test_bars.values().chain([&self.total_bar]).for_each(ProgressBar::finish_and_clear);
    }
}

fn apply_style(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style.progress_chars("━╸─"))
}
