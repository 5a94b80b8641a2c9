//! Saves and restores cookies, web storage and IndexedDB.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::evaluate::evaluate_script;
use super::firefox_limits::reject_in_firefox;
use super::navigation::navigate;
use super::page_session::PageSession;
use super::snapshot::Snapshotter;
use crate::driver::{Limits, Mock, MockBody, MockOutcome, MockReply, MockSource};
use crate::error::{Error, Result};

const READ_STORAGE: &str = include_str!("injected/storage/read.js");
const WRITE_STORAGE: &str = include_str!("injected/storage/write.js");

#[derive(Serialize, Deserialize)]
struct StorageState {
    cookies: Vec<Value>,
    origins: BTreeMap<String, OriginStorage>,
}

#[derive(Serialize, Deserialize, Default, PartialEq)]
struct OriginStorage {
    local: BTreeMap<String, String>,
    session: BTreeMap<String, String>,
    /// In the format of `injected/storage/read.js`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    indexed_db: Vec<Value>,
    /// The descriptions of the data that could not be saved.
    #[serde(default, skip_serializing)]
    omissions: BTreeSet<String>,
}

pub fn export_state(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    limits: Limits,
) -> Result<Value> {
    let (context, deadline) = (page.context(), limits.deadline);
    let cookies = context.browser().get_cookies(context.id()).wait(deadline)?;
    let mut state = StorageState { cookies, origins: BTreeMap::new() };

    let current_origin =
        evaluate_script(page, snapshotter, "location.origin", None, &Value::Null, deadline)?
            .unwrap_or_default();
    let visited_origins = page.lock_state().frames.visited_origins().clone();
    for origin in visited_origins
        .into_iter()
        .filter(|origin| origin.starts_with("http") || origin == "file://")
    {
        let storage = if current_origin == origin {
            evaluate_script(page, snapshotter, READ_STORAGE, None, &Value::Null, deadline)?
        } else {
            page.open_tab(deadline)?;
            let storage =
                evaluate_at_origin(page, snapshotter, &origin, READ_STORAGE, &Value::Null, limits);
            page.close_current_tab(deadline)?;
            storage?
        };
        let storage: OriginStorage =
            serde_json::from_value(storage.unwrap_or_default()).unwrap_or_default();
        if let Some(emitter) = &page.lock_state().emitter {
            for omission in &storage.omissions {
                emitter.emit_notice(format!("`save_state` cannot save {omission}."));
            }
        }
        if storage != OriginStorage::default() {
            state.origins.insert(origin, storage);
        }
    }
    Ok(json!(state))
}

/// Leaves the tab at `about:blank` if `state` contains web storage.
pub fn import_state(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    state: &Value,
    limits: Limits,
) -> Result<()> {
    let invalid_state =
        |cause: String| Error::script(format!("The saved state is invalid: {cause}."));
    let StorageState { cookies, origins } =
        StorageState::deserialize(state).map_err(|cause| invalid_state(cause.to_string()))?;
    let pending = page.context().browser().set_cookies(page.context().id(), cookies);
    pending.wait_for_response(limits.deadline)?.map_err(invalid_state)?;
    if origins.is_empty() {
        return Ok(());
    }
    // In the test's own tab, because session storage is per tab.
    for (origin, storage) in &origins {
        evaluate_at_origin(page, snapshotter, origin, WRITE_STORAGE, &json!(storage), limits)?;
    }
    navigate(page, snapshotter, &Url::parse("about:blank").expect("the URL is valid"), limits)?;
    snapshotter.invalidate_cache();
    page.backend()
        .clear_history(&page.get_current_tab_id()?)
        .wait_for_response(limits.deadline)
        .map(drop)
}

/// Evaluates `source` in a mocked, empty document at `origin`, so its server receives no request.
fn evaluate_at_origin(
    page: &PageSession,
    snapshotter: &mut Snapshotter,
    origin: &str,
    source: &str,
    argument: &Value,
    limits: Limits,
) -> Result<Option<Value>> {
    if origin == "file://" {
        // Each file has its own storage there, and its requests cannot be mocked.
        reject_in_firefox(page.options(), "the saved state of a `file:` page")?;
    }
    let pattern = format!("{origin}/tdscript-storage.html");
    let url = Url::parse(&pattern)
        .map_err(|cause| Error::script(format!("\"{origin}\" is not a valid origin: {cause}.")))?;
    let body = MockBody::Bytes("<link rel=icon href=data:,>".as_bytes().into());
    let outcome = MockOutcome::Respond { status: 200, headers: BTreeMap::new(), body };
    let source_mock = MockSource::Fixed(MockReply { delay: Default::default(), outcome });
    let mock = Mock { pattern: pattern.clone(), method: None, times: None, source: source_mock };
    page.update_network(limits.deadline, |network| network.mocks.add_mock(mock))?;
    let result = navigate(page, snapshotter, &url, limits);
    page.lock_state().network.mocks.remove_mocks(&pattern);
    page.send_network_config();
    result?;
    evaluate_script(page, snapshotter, source, None, argument, limits.deadline)
}
