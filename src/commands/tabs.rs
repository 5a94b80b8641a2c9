//! Opening, listing, switching and closing tabs.

use super::command::Command;
use super::context::CallContext;
use super::desktop::switch_to_browser;
use super::navigate::resolve_url;
use super::session::Session;
use super::waiting::{Poll, retry_until};
use crate::deadline::get_instant_after;
use crate::driver::{Tab, Wait};
use crate::error::{Error, Result};
use crate::phrase::fold_text;

#[derive(Debug, Clone)]
pub enum TabSelector {
    /// Zero-based, in the order of opening. `-1` is the last tab.
    Index(i64),
    /// The whole title, or else a substring of the title or the URL.
    Text(String),
}

/// Opens `url` in a new tab of the current context, and makes that tab current. A context that has
/// opened no page yet uses its blank tab.
pub fn new_tab(session: &mut Session, context: &CallContext, url: &str) -> Result<()> {
    session.run_step(context, Command::NewTab, url, |session| {
        let url = resolve_url(session, context, url)?;
        switch_to_browser(session, context)?;
        session.drivers.get_page(context)?;
        session.begin_action(context)?;
        let page = session.drivers.get_page(context)?;
        if !matches!(&page.list_tabs(context.limits())?[..], [only] if only.url == "about:blank") {
            page.open_tab(context.limits())?;
        }
        page.navigate(&url, context.limits())?;
        session.auth_redirects.record_open(context, url);
        Ok(())
    })
}

pub fn list_tabs(session: &mut Session, context: &CallContext) -> Result<Vec<Tab>> {
    session.read_tree(context, Wait::Settled)?;
    session.drivers.get_page(context)?.list_tabs(context.limits())
}

/// Waits for exactly one tab to match `selector`, and makes it current.
pub fn switch_tab(
    session: &mut Session,
    context: &CallContext,
    selector: &TabSelector,
) -> Result<()> {
    let description = match selector {
        TabSelector::Index(index) => index.to_string(),
        TabSelector::Text(text) => text.clone(),
    };
    session.run_step(context, Command::SwitchTab, &description, |session| {
        let (snapshot, timeout) = (session.begin_action(context)?, context.find_timeout());
        retry_until(session, context, snapshot, get_instant_after(timeout), |session, attempt| {
            let page = session.drivers.get_page(context)?;
            let tabs = page.list_tabs(context.limits())?;
            let mut message = match selector.find_matches(&tabs)[..] {
                [index] => return page.switch_tab(index, context.limits()).map(Poll::Ready),
                [] if !attempt.is_timed_out => return Ok(Poll::Retry(Wait::Change)),
                [] => format!("No tab matches \"{description}\" after {} ms.", timeout.as_millis()),
                _ => format!("Several tabs match \"{description}\"."),
            };
            message += " The tabs are:";
            for (index, tab) in tabs.iter().enumerate() {
                message += &format!("\n  {index}: \"{}\" {}", tab.title, tab.url);
            }
            Err(Error::action(&description, message))
        })
    })
}

/// Closes the current tab. Its opener becomes current.
pub fn close_tab(session: &mut Session, context: &CallContext) -> Result<()> {
    session.run_step(context, Command::CloseTab, "", |session| {
        session.begin_action(context)?;
        session.drivers.get_page(context)?.close_tab(context.limits())
    })
}

impl TabSelector {
    fn find_matches(&self, tabs: &[Tab]) -> Vec<usize> {
        let filter_tabs = |is_match: &dyn Fn(usize) -> bool| {
            (0..tabs.len()).filter(|&index| is_match(index)).collect::<Vec<_>>()
        };
        match self {
            Self::Index(expected) => filter_tabs(&|index| {
                [index as i64, index as i64 - tabs.len() as i64].contains(expected)
            }),
            Self::Text(text) => {
                match filter_tabs(&|index| fold_text(&tabs[index].title) == fold_text(text)) {
                    exact if !exact.is_empty() => exact,
                    _ => filter_tabs(&|index| {
                        fold_text(&tabs[index].title).contains(&fold_text(text))
                            || tabs[index].url.contains(text)
                    }),
                }
            }
        }
    }
}
