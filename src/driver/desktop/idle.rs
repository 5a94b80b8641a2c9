//! Waits for the effects of an action: first until the application has processed the input, then
//! until the screen stops changing.

use std::time::{Duration, Instant};

use super::backend::{DisplayBackend, InputStatus};
use crate::deadline::{Deadline, get_instant_after};
use crate::driver::{Limits, Wait};
use crate::error::Result;
use crate::geometry::Rect;

/// The quiet period required of an application that has processed the input: one frame at 60 Hz.
const FRAME_DURATION: Duration = Duration::from_millis(18);

/// The quiet period required in all other cases.
const QUIET_PERIOD: Duration = Duration::from_millis(100);

/// Chromium batches updates to a page's accessibility tree for up to 150 ms.
const PAGE_QUIET_PERIOD: Duration = Duration::from_millis(200);

/// A batch can take longer on a busy page, and a settled page must include its last timer's changes.
const SETTLED_PAGE_QUIET_PERIOD: Duration = Duration::from_millis(600);

/// An application's timers are not observable, so `Wait::Settled` always waits this long after an
/// action. A result that needs an idle screen also waits for `settle.horizon`.
const MAX_TIMER_DELAY: Duration = Duration::from_millis(500);

/// Above this count, damaged regions are merged into their bounding box.
const MAX_DAMAGE_REGIONS: usize = 256;

/// The timed-out condition that is reported when an application does not reply.
pub(super) const APPLICATION_UNRESPONSIVE: &str = "the application, which did not respond";

const SCREEN_CHANGING: &str = "the screen, which kept changing";

pub(super) struct IdleDetector {
    last_action_at: Instant,
    /// The stage that the wait for the last action has reached.
    stage: Stage,
    /// The regions that changed since the last snapshot.
    damage: Vec<Rect>,
    /// The region that was still changing when a wait timed out, such as a video. Later waits ignore it.
    animated_region: Option<Rect>,
    is_application_busy: bool,
    /// Whether a positive assertion has observed the effect of the last action, if there was one.
    is_action_confirmed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    ActionSent,
    Ready,
    Settled,
}

impl IdleDetector {
    pub fn new() -> Self {
        Self {
            last_action_at: Instant::now(),
            stage: Stage::Settled,
            damage: Vec::new(),
            animated_region: None,
            is_application_busy: false,
            is_action_confirmed: true,
        }
    }

    pub fn record_action(&mut self) {
        (self.last_action_at, self.stage) = (Instant::now(), Stage::ActionSent);
        self.is_action_confirmed = false;
    }

    pub fn confirm_action(&mut self) {
        self.is_action_confirmed = true;
    }

    /// Whether a timer that the last action started may still fire within `horizon`.
    pub fn may_have_pending_timer(&self, horizon: Duration) -> bool {
        !self.is_action_confirmed && self.last_action_at.elapsed() < horizon
    }

    pub fn is_settled(&self) -> bool {
        self.stage == Stage::Settled
    }

    /// Whether the last wait timed out before the application had processed the input.
    pub fn is_application_busy(&self) -> bool {
        self.is_application_busy
    }

    /// Returns the regions that changed since [`clear_damage`](Self::clear_damage).
    pub fn poll_damage(&mut self, display: &mut dyn DisplayBackend) -> Result<&[Rect]> {
        self.collect_damage(display, Duration::ZERO)?;
        Ok(&self.damage)
    }

    pub fn clear_damage(&mut self) {
        self.damage.clear();
    }

    /// Waits for `wait`. Returns the condition that timed out, if any.
    pub fn wait_for(
        &mut self,
        display: &mut dyn DisplayBackend,
        wait: Wait,
        limits: Limits,
    ) -> Result<Option<&'static str>> {
        let settle = &limits.wait.app_profile.settle;
        limits.deadline.sleep(settle.min_wait.saturating_sub(self.last_action_at.elapsed()))?;
        let target = match wait {
            Wait::Nothing => return Ok(None),
            Wait::Ready => Stage::Ready,
            Wait::Settled => Stage::Settled,
            Wait::Change if self.stage == Stage::ActionSent => Stage::Ready,
            Wait::Change => {
                self.wait_for_damage(display, limits.deadline)?;
                if self.last_action_at.elapsed() < MAX_TIMER_DELAY {
                    Stage::Ready
                } else {
                    Stage::Settled
                }
            }
        };
        if self.stage >= target && !self.is_application_busy {
            return Ok(None);
        }
        let timed_out_condition =
            self.wait_for_stage(target, display, get_instant_after(settle.max_wait), limits)?;
        self.stage = self.stage.max(target);
        Ok(timed_out_condition)
    }

    fn wait_for_stage(
        &mut self,
        target: Stage,
        display: &mut dyn DisplayBackend,
        expires_at: Instant,
        limits: Limits,
    ) -> Result<Option<&'static str>> {
        let redraw = &limits.wait.redraw;
        let threshold = redraw.thresholds.screen.0.filter(|_| redraw.enabled);
        let mut status = display.sync_input(expires_at, limits.deadline)?;
        let mut timed_out_condition = None;
        if let Some(threshold) = threshold {
            let max_area = threshold.0 * Rect::from(display.size()).area();
            if target == Stage::Settled {
                let elapsed = self.last_action_at.elapsed();
                limits.deadline.sleep(MAX_TIMER_DELAY.saturating_sub(elapsed + QUIET_PERIOD))?;
            }
            self.collect_damage(display, Duration::ZERO)?;
            while status != InputStatus::Busy {
                let period = match status {
                    InputStatus::Processed if target == Stage::Ready => FRAME_DURATION,
                    InputStatus::Forwarded if target == Stage::Settled => SETTLED_PAGE_QUIET_PERIOD,
                    InputStatus::Forwarded => PAGE_QUIET_PERIOD,
                    _ => QUIET_PERIOD,
                };
                let mut damage = self.sample_damage(display, period, max_area, limits.deadline)?;
                // The application may have started slow work meanwhile, such as building a dialog.
                status = display
                    .sync_input(expires_at.max(get_instant_after(QUIET_PERIOD)), limits.deadline)?;
                damage.extend(self.collect_damage(display, Duration::ZERO)?);
                if estimate_area(&damage) <= max_area {
                    break;
                }
                if Instant::now() >= expires_at {
                    self.animated_region =
                        damage.into_iter().chain(self.animated_region).reduce(Rect::union);
                    timed_out_condition = Some(SCREEN_CHANGING);
                    break;
                }
            }
        }
        self.is_application_busy = status == InputStatus::Busy;
        Ok(if self.is_application_busy {
            Some(APPLICATION_UNRESPONSIVE)
        } else {
            timed_out_condition
        })
    }

    fn wait_for_damage(
        &mut self,
        display: &mut dyn DisplayBackend,
        deadline: &Deadline,
    ) -> Result<()> {
        let expires_at = get_instant_after(QUIET_PERIOD);
        while let Some(interval) =
            deadline.get_poll_interval(expires_at)?.filter(|_| self.damage.is_empty())
        {
            self.collect_damage(display, interval)?;
        }
        // Let the application finish drawing the frame.
        deadline.sleep(FRAME_DURATION / 2)
    }

    /// Collects damage for `period`, or until its area exceeds `max_area`.
    fn sample_damage(
        &mut self,
        display: &mut dyn DisplayBackend,
        period: Duration,
        max_area: f64,
        deadline: &Deadline,
    ) -> Result<Vec<Rect>> {
        let (expires_at, mut damage) = (get_instant_after(period), Vec::new());
        while let Some(interval) =
            deadline.get_poll_interval(expires_at)?.filter(|_| estimate_area(&damage) <= max_area)
        {
            damage.extend(self.collect_damage(display, interval)?);
        }
        Ok(damage)
    }

    /// Records new damage, and returns the part of it that is outside `animated_region`.
    fn collect_damage(
        &mut self,
        display: &mut dyn DisplayBackend,
        timeout: Duration,
    ) -> Result<Vec<Rect>> {
        let mut damage = display.take_damage(timeout)?;
        self.damage.extend(&damage);
        if self.damage.len() > MAX_DAMAGE_REGIONS {
            self.damage = self.damage.drain(..).reduce(Rect::union).into_iter().collect();
        }
        damage.retain(|&region| {
            self.animated_region.is_none_or(|animated| animated.union(region) != animated)
        });
        Ok(damage)
    }
}

/// Returns an upper bound on the area of `regions` that is tight both when they overlap and when
/// they are far apart.
fn estimate_area(regions: &[Rect]) -> f64 {
    let bounding_area = regions.iter().copied().reduce(Rect::union).map_or(0.0, Rect::area);
    bounding_area.min(regions.iter().map(|region| region.area()).sum())
}
