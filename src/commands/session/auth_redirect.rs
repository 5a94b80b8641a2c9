//! Distinguishes a redirect to an identity provider after a lost session from a scenario that
//! visits the provider to sign in.

use std::sync::Arc;

use url::Url;

use super::drivers::Drivers;
use super::step_log::Step;
use crate::commands::command::Command;
use crate::commands::context::CallContext;
use crate::commands::element::{Element, ElementTarget};
use crate::commands::waiting::{Poll, Snapshot, retry_until};
use crate::deadline::get_instant_after;
use crate::driver::Wait;
use crate::error::{Error, ErrorKind, Result};
use crate::phrase::{Assertion, AssertionResult, AssertionScope, LocateResult, Locator};
use crate::text;
use crate::tree::Tree;

/// Signing out is included, because it also ends at the provider.
const AUTH_KEYWORDS: &[&str] = &[
    "login",
    "logon",
    "logout",
    "logoff",
    "signin",
    "signon",
    "signout",
    "signup",
    "sso",
    "authenticate",
];
const CREDENTIAL_KEYWORDS: &[&str] = &["password", "username"];

#[derive(Default)]
pub struct AuthRedirectDetector {
    /// The most recent tree of one of the app's pages.
    last_app_tree: Option<Arc<Tree>>,
    /// The URL that was opened after `last_app_tree`.
    opened_url: Option<Url>,
    /// The target of the link that was clicked after `last_app_tree`.
    clicked_link: Option<Url>,
    /// Whether the previous action mentioned signing in or out, and so may lead to the provider.
    expects_redirect: bool,
    /// Whether the scenario is at the provider intentionally.
    is_at_provider: bool,
    /// `None` until the test itself signs in or out.
    is_signed_in: Option<bool>,
    is_recovering: bool,
    redirect_count: u32,
    /// Whether the latest error is a redirect within `max_detours`.
    is_recoverable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RedirectCheck {
    Usable,
    /// The provider redirected back to the app, so the snapshot is out of date.
    ReturnedToApp,
}

/// The navigation that a redirect interrupted.
pub struct InterruptedNavigation {
    /// The URL that was being opened, or else the app's last URL.
    pub return_url: Option<String>,
    pub clicked_link: Option<Url>,
}

impl AuthRedirectDetector {
    /// The number of unexpected redirects so far.
    pub fn redirect_count(&self) -> u32 {
        self.redirect_count
    }

    /// Whether `url` belongs to an identity provider that the scenario or `task` intends to visit.
    pub fn is_expected_provider(&self, context: &CallContext, url: &Url, task: &str) -> bool {
        is_provider_url(context, url.as_str())
            && (self.is_at_provider || contains_keyword(task, AUTH_KEYWORDS))
    }

    /// Returns whether the latest error is a recoverable redirect. If so, detection is suspended
    /// until [`end_recovery`](Self::end_recovery).
    pub(in crate::commands) fn begin_recovery(&mut self) -> bool {
        let is_recoverable = std::mem::take(&mut self.is_recoverable);
        self.is_recovering |= is_recoverable;
        is_recoverable
    }

    pub(in crate::commands) fn take_interrupted_navigation(&mut self) -> InterruptedNavigation {
        let last_url = self.last_app_tree.as_ref().map(|tree| tree.url.clone());
        InterruptedNavigation {
            return_url: self.opened_url.take().map(String::from).or(last_url),
            clicked_link: self.clicked_link.take(),
        }
    }

    /// Resumes detection. `reopened_url` is the URL that the recovery opened, if any.
    pub(in crate::commands) fn end_recovery(&mut self, reopened_url: Option<Url>) {
        self.opened_url = reopened_url;
        self.is_recovering = false;
    }

    pub(in crate::commands) fn record_open(&mut self, context: &CallContext, url: Url) {
        if self.is_recovering {
            return;
        }
        if is_provider_url(context, url.as_str()) {
            self.is_at_provider = true;
        } else {
            self.opened_url = Some(url);
        }
    }

    pub(in crate::commands) fn record_click(&mut self, element: &Element) {
        if let Ok(resolved) = element.require_resolved()
            && let ElementTarget::Node { tree, index } = resolved.target
            && !self.is_recovering
        {
            self.clicked_link = tree.get_link_target(index);
        }
    }

    /// Records a step that succeeded.
    pub(super) fn record_step(&mut self, step: &Step) {
        if self.is_recovering || step.command.is_passive() {
            return;
        }
        self.expects_redirect = contains_keyword(&step.description, AUTH_KEYWORDS);
        if self.is_at_provider && !step.command.is_page_independent() {
            self.is_signed_in = Some(true);
        } else if self.expects_redirect {
            self.is_signed_in = Some(false);
        }
    }

    /// Fails with `AuthDetour` if `snapshot` shows a provider's page that `step` does not target.
    pub(super) fn check_snapshot(
        &mut self,
        drivers: &mut Drivers,
        context: &CallContext,
        step: Option<&Step>,
        snapshot: &Snapshot,
    ) -> Result<RedirectCheck> {
        if self.is_recovering || snapshot.tree.url.is_empty() {
            return Ok(RedirectCheck::Usable);
        }
        if !is_provider_url(context, &snapshot.tree.url) {
            self.record_app_snapshot(snapshot);
            return Ok(RedirectCheck::Usable);
        }
        self.is_at_provider |= self.expects_redirect;
        let Some(step) =
            step.filter(|step| !self.is_at_provider && !step.command.is_page_independent())
        else {
            return Ok(RedirectCheck::Usable);
        };
        let deadline = get_instant_after(context.options().wait.app_profile.settle.max_wait);
        retry_until(drivers, context, snapshot.clone(), deadline, |drivers, attempt| {
            let tree = &attempt.snapshot.tree;
            if !is_provider_url(context, &tree.url) {
                return Ok(Poll::Ready(RedirectCheck::ReturnedToApp));
            }
            if self.targets_provider(drivers, context, step, tree)? {
                self.is_at_provider = true;
                return Ok(Poll::Ready(RedirectCheck::Usable));
            }
            // A provider may render its form late, or redirect a known user straight back.
            let has_form = attempt.snapshot.is_idle()
                && tree.nodes().iter().any(|node| node.role.is_control());
            if has_form || attempt.is_timed_out {
                return Err(self.record_redirect(context, &tree.url));
            }
            Ok(Poll::Retry(Wait::Change))
        })
    }

    fn record_app_snapshot(&mut self, snapshot: &Snapshot) {
        // A snapshot that is not idle may still show the page that is being left.
        if snapshot.is_idle()
            || self.last_app_tree.as_ref().is_none_or(|tree| tree.url != snapshot.tree.url)
        {
            (self.opened_url, self.clicked_link) = (None, None);
        }
        self.expects_redirect &= !snapshot.is_idle();
        self.is_at_provider = false;
        self.last_app_tree = Some(snapshot.tree.clone());
    }

    /// Whether `step` was written for the provider's page rather than for the app's.
    fn targets_provider(
        &self,
        drivers: &mut Drivers,
        context: &CallContext,
        step: &Step,
        provider_tree: &Tree,
    ) -> Result<bool> {
        let phrase = &*step.description;
        let is_signed_in = self.is_signed_in.unwrap_or(context.options().browser.state.is_some());
        let mentions_auth = contains_keyword(phrase, AUTH_KEYWORDS)
            || contains_keyword(phrase, CREDENTIAL_KEYWORDS);
        Ok(match step.command {
            Command::Find | Command::FindAll | Command::Extract => {
                let locator = Locator::parse(phrase);
                match locator.locate(provider_tree, None) {
                    // The app may also have an "Email field" or a "Continue button".
                    LocateResult::Matches(_) => {
                        let app_tree = self.last_app_tree.clone().unwrap_or_default();
                        let matches_app =
                            matches!(locator.locate(&app_tree, None), LocateResult::Matches(_));
                        mentions_auth || !(is_signed_in || matches_app)
                    }
                    LocateResult::Absent => false,
                    LocateResult::Unmatched(_) | LocateResult::Unparsable(_) => mentions_auth,
                }
            }
            Command::Assert | Command::Holds => {
                match Assertion::parse(phrase).evaluate(provider_tree, AssertionScope::default()) {
                    AssertionResult::True { depends_on_absence } => !depends_on_absence,
                    AssertionResult::False { .. } => false,
                    AssertionResult::Undetermined(_) | AssertionResult::Unparsable(_) => {
                        mentions_auth
                    }
                }
            }
            Command::Css | Command::CssAll => {
                let matches = drivers.get_page(context)?.select_css(phrase, context.limits())?;
                !matches.is_empty() && (mentions_auth || !is_signed_in)
            }
            Command::Ai => contains_keyword(phrase, AUTH_KEYWORDS),
            Command::Type | Command::Press | Command::FindImage | Command::AssertScreenshot => {
                !is_signed_in
            }
            _ => false,
        })
    }

    /// Counts an unexpected redirect to `url`, and returns its error.
    fn record_redirect(&mut self, context: &CallContext, url: &str) -> Error {
        let auth = &context.options().wait.app_profile.auth;
        self.redirect_count += 1;
        self.is_recoverable = self.redirect_count <= auth.max_detours;
        let page = strip_query_and_fragment(url);
        let mut message = format!("The page was redirected to the identity provider at {page}.");
        if !self.is_recoverable {
            message += &format!(" That exceeds `max_detours`, which is {}.", auth.max_detours);
        }
        Error::new(ErrorKind::AuthDetour, message).with_help(match auth.recover {
            Some(_) => "The session is lost repeatedly. Check that `recover` signs in.",
            None => "The session was lost. `app_profile.auth.recover` can sign in again.",
        })
    }
}

/// The query is matched only by a pattern that includes one, because an app's own URL may name its
/// provider there.
fn is_provider_url(context: &CallContext, url: &str) -> bool {
    matches_provider_pattern(
        &context.options().wait.app_profile.auth.identity_provider_patterns,
        url,
    )
}

/// Whether `url` matches one of the `identity_provider_patterns` in `patterns`.
pub fn matches_provider_pattern(patterns: &[String], url: &str) -> bool {
    let url = url.to_lowercase();
    let page = strip_query_and_fragment(&url);
    patterns.iter().filter(|pattern| !pattern.is_empty()).any(|pattern| {
        let haystack = if pattern.contains(['?', '#', '=']) { &url } else { page };
        haystack.contains(&pattern.to_lowercase())
    })
}

fn strip_query_and_fragment(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

/// A keyword also matches when it is written as two words, as in "sign in".
fn contains_keyword(phrase: &str, keywords: &[&str]) -> bool {
    let words: Vec<_> = text::split_words(phrase).collect();
    words.iter().any(|word| keywords.contains(&&**word))
        || words.windows(2).any(|pair| keywords.contains(&&*pair.concat()))
}
