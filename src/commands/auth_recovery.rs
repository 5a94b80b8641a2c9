//! The start and end of signing in again after an auth redirect.

use url::Url;

use super::context::CallContext;
use super::navigate::{get_url, open};
use super::session::Session;
use crate::error::Result;

/// Returns whether the latest error is a recoverable auth redirect. If so, detection is suspended
/// until [`end_auth_recovery`].
pub fn begin_auth_recovery(session: &mut Session) -> bool {
    session.auth_redirects.begin_recovery()
}

/// Reopens the page that the redirect left, unless signing in led there or to the target of the
/// clicked link. Then resumes detection.
pub fn end_auth_recovery(
    session: &mut Session,
    context: &CallContext,
    sign_in_result: Result<()>,
) -> Result<()> {
    let navigation = session.auth_redirects.take_interrupted_navigation();
    let mut reopened_url = None;
    let result = sign_in_result.and_then(|()| {
        let current_url = get_url(session, context)?;
        if let Some(return_url) = navigation.return_url
            && return_url != current_url
            && navigation.clicked_link.is_none_or(|link| link.as_str() != current_url)
        {
            open(session, context, &return_url)?;
            reopened_url = Url::parse(&return_url).ok();
        }
        Ok(())
    });
    session.auth_redirects.end_recovery(reopened_url);
    result
}
