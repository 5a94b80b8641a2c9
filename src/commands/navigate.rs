//! Opening pages and traversing their history.

use std::time::Duration;

use url::Url;

use super::command::Command;
use super::context::CallContext;
use super::desktop::switch_to_browser;
use super::session::Session;
use crate::driver::NavigationFilter;
use crate::driver::{HistoryAction, Wait};
use crate::error::{Error, Result};

/// Navigates to `url`, which is resolved by [`resolve_url`].
pub fn open(session: &mut Session, context: &CallContext, url: &str) -> Result<()> {
    session.run_step(context, Command::Open, url, |session| {
        let url = resolve_url(session, context, url)?;
        switch_to_browser(session, context)?;
        if session.drivers.has_active_driver() {
            session.begin_action(context)?;
        } else {
            session.drivers.set_tree_before_action(Default::default());
        }
        session.drivers.get_page(context)?.navigate(&url, context.limits())?;
        session.auth_redirects.record_open(context, url);
        Ok(())
    })
}

pub fn traverse_history(
    session: &mut Session,
    context: &CallContext,
    action: HistoryAction,
) -> Result<()> {
    let command = match action {
        HistoryAction::Back => Command::Back,
        HistoryAction::Forward => Command::Forward,
        HistoryAction::Reload => Command::Reload,
    };
    session.run_step(context, command, "", |session| {
        session.begin_action(context)?;
        session.drivers.get_page(context)?.traverse_history(action, context.limits())
    })
}

/// Returns the URL of the settled page.
pub fn get_url(session: &mut Session, context: &CallContext) -> Result<String> {
    Ok(session.read_tree(context, Wait::Settled)?.url.clone())
}

/// Returns the title of the settled page.
pub fn get_title(session: &mut Session, context: &CallContext) -> Result<String> {
    Ok(session.read_tree(context, Wait::Settled)?.title.clone())
}

pub fn sleep(session: &mut Session, context: &CallContext, duration: Duration) -> Result<()> {
    let description = format!("{} ms", duration.as_millis());
    session.run_step(context, Command::Wait, &description, |session| {
        session.drivers.record_during(context, |_| context.deadline().sleep(duration))
    })
}

/// Resolves a relative `url` against `base_url`, or without one, against the script's directory.
/// Fails if the result violates the confinement.
pub fn resolve_url(session: &mut Session, context: &CallContext, url: &str) -> Result<Url> {
    let url = parse_url(session, context, url)?;
    context.config().confinement.check_url(&url).map(|()| url)
}

fn parse_url(session: &mut Session, context: &CallContext, url: &str) -> Result<Url> {
    let base_url = session.drivers.get_base_url(context)?;
    let result = match (Url::parse(url), base_url) {
        (Ok(parsed), _) if is_host_and_port(&parsed) => Url::parse(&format!("http://{url}")),
        (Err(url::ParseError::RelativeUrlWithoutBase), Some(base_url)) => base_url.join(url),
        (Err(url::ParseError::RelativeUrlWithoutBase), None) => {
            return resolve_file_url(context, url);
        }
        (result, _) => result,
    };
    result
        .inspect(|resolved| context.secrets().add_url_credentials(resolved.as_str()))
        .map_err(|cause| Error::script(format!("\"{url}\" is not a URL: {cause}.")))
}

fn resolve_file_url(context: &CallContext, relative_url: &str) -> Result<Url> {
    let directory = Url::from_directory_path(&context.config().script_directory).ok();
    let file = directory.and_then(|directory| directory.join(relative_url).ok());
    file.filter(|file| file.to_file_path().is_ok_and(|path| path.is_file())).ok_or_else(|| {
        Error::script(format!(
            "\"{relative_url}\" is not a file in the script's directory, and `base_url` is not set."
        ))
        .with_help("Use an absolute URL, or set `base_url` or `web_server`.")
    })
}

/// `localhost:3000/login` parses as a URL whose scheme is `localhost`.
fn is_host_and_port(url: &Url) -> bool {
    url.cannot_be_a_base()
        && url.path().split(['/', '?']).next().is_some_and(|port| port.parse::<u16>().is_ok())
}

/// Restricts top-level navigation to the URLs that `filter` accepts, or removes the restriction.
/// Returns false if the current driver is not a browser.
pub fn set_navigation_filter(
    session: &mut Session,
    context: &CallContext,
    filter: Option<NavigationFilter>,
) -> Result<bool> {
    let Some(page) = session.drivers.get_driver(context)?.page() else { return Ok(false) };
    page.set_navigation_filter(filter, context.limits()).map(|()| true)
}
