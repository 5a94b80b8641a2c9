//! Reads nodes from AT-SPI, the accessibility service of GTK, Qt and Chromium.
//!
//! An object is re-read when it emits a change signal or when its pixels are damaged: toolkits omit
//! some signals, and some changes draw nothing. Each level of the tree is read concurrently.

mod bus;
mod normalize;
mod properties;
mod roles;
mod traversal;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use atspi_common::ScrollType;
use bus::{Bus, COMPONENT, ChangeTracker, Object};
use futures_util::future::join_all;
use properties::PropertyCache;
use traversal::{Application, TopLevelNode, Traversal};

use super::backend::{NodeAction, Window, WindowId, WindowNodes};
use crate::config::Environment;
use crate::deadline::{Deadline, get_instant_after};
use crate::error::{Error, Result};
use crate::geometry::Rect;
use crate::runtime::Runtime;
use crate::tree::{MAX_NODES, NodeId, Tree};

const CALL_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct AccessibilityClient {
    runtime: Runtime,
    bus: Bus,
    changes: ChangeTracker,
    applications: HashMap<Object, Application>,
    cache: PropertyCache,
    /// The windows of applications that display a web page.
    web_windows: HashSet<WindowId>,
}

impl AccessibilityClient {
    pub fn connect(
        environment: &Environment,
        runtime: &Runtime,
        deadline: &Deadline,
    ) -> Result<Self> {
        let session_address = environment.get("DBUS_SESSION_BUS_ADDRESS").unwrap_or_default();
        let result = block_until(
            runtime,
            get_instant_after(CALL_TIMEOUT),
            deadline,
            bus::connect(session_address),
        )?;
        let result = result.unwrap_or_else(|| {
            Err(zbus::Error::Failure(format!("no response within {} s", CALL_TIMEOUT.as_secs())))
        });
        let (bus, changes) = result.map_err(|cause| {
            Error::infrastructure(format!("Cannot connect to the accessibility bus: {cause}."))
                .with_help("It requires a D-Bus session and AT-SPI. On Debian or Ubuntu, run `sudo apt install at-spi2-core`.")
        })?;
        Ok(Self {
            runtime: runtime.clone(),
            bus,
            changes,
            applications: HashMap::new(),
            cache: PropertyCache::new(),
            web_windows: HashSet::new(),
        })
    }

    /// Returns `None` if an application did not respond by `expires_at`.
    pub fn read_nodes(
        &mut self,
        windows: &[Window],
        damage: &[Rect],
        expires_at: Instant,
        deadline: &Deadline,
    ) -> Result<Option<WindowNodes>> {
        let runtime = self.runtime.clone();
        let Some(top_levels) =
            block_until(&runtime, expires_at, deadline, self.list_top_levels(windows))?
        else {
            return Ok(None);
        };
        let top_levels = top_levels.map_err(|cause| {
            Error::infrastructure(format!(
                "The connection to the accessibility bus was lost: {cause}."
            ))
        })?;
        // All applications are responsive, so extend the timeout to allow for a large tree.
        let expires_at = expires_at.max(get_instant_after(CALL_TIMEOUT));
        let changed_objects = self.changes.take_changed();
        let traversal = Traversal {
            bus: &self.bus,
            cache: &self.cache,
            changed_objects: &changed_objects,
            damage,
        };
        let read = self.changes.record_during(traversal.read_windows(&top_levels, windows));
        let Some((window_roots, cache)) = block_until(&runtime, expires_at, deadline, read)? else {
            self.changes.mark_changed(changed_objects);
            return Ok(None);
        };
        if cache.len() > MAX_NODES {
            return Err(Tree::build_size_error());
        }
        let documents = cache.iter().filter(|(_, properties)| properties.is_web_document());
        let browsers: HashSet<_> = documents.map(|(document, _)| &document.owner).collect();
        let web_roots = window_roots.iter().filter(|(_, root)| browsers.contains(&root.owner));
        self.web_windows = web_roots.map(|(window, _)| *window).collect();
        self.cache = cache;
        let window_nodes = window_roots
            .iter()
            .map(|(window, root)| (*window, normalize::build_nodes(&self.cache, root)));
        Ok(Some(window_nodes.filter(|(_, nodes)| !nodes.is_empty()).collect()))
    }

    pub fn has_web_page(&self, window: WindowId) -> bool {
        self.web_windows.contains(&window)
    }

    /// Returns whether the application reported that it performed `action`.
    pub fn perform_action(
        &mut self,
        node: NodeId,
        action: NodeAction,
        deadline: &Deadline,
    ) -> Result<bool> {
        let Some(object) = self.cache.keys().find(|object| object.to_node_id(0) == node) else {
            return Ok(false);
        };
        self.changes.mark_changed([object.clone()]);
        let call = async {
            match action {
                NodeAction::Focus => {
                    self.bus.call_method(object, COMPONENT, "GrabFocus", &()).await
                }
                NodeAction::ScrollIntoView => {
                    let arguments = (ScrollType::Anywhere as u32,);
                    self.bus.call_method(object, COMPONENT, "ScrollTo", &arguments).await
                }
            }
        };
        let reply = block_until(
            &self.runtime,
            get_instant_after(CALL_TIMEOUT),
            deadline,
            self.changes.record_during(call),
        )?;
        Ok(reply == Some(Some(true)))
    }

    /// Each application's reply also guarantees that all its earlier signals have arrived.
    async fn list_top_levels(&mut self, windows: &[Window]) -> zbus::Result<Vec<TopLevelNode>> {
        let (bus, applications) = (&self.bus, &self.applications);
        let query_application = async |root: Object| {
            let mut application = match applications.get(&root) {
                Some(application) => *application,
                None => Application { pid: bus.get_pid(&root).await, is_gtk4: None },
            };
            if !windows.iter().any(|window| window.pid == application.pid) {
                return (root, application, Vec::new());
            }
            if application.is_gtk4.is_none() {
                let toolkit = bus
                    .get_property::<String>(&root, "org.a11y.atspi.Application", "ToolkitName")
                    .await;
                // GTK 3 reports "gtk", in lowercase.
                application.is_gtk4 = Some(toolkit.as_deref() == Some("GTK"));
            }
            let children = bus.get_children(&root).await.unwrap_or_default();
            (root, application, children)
        };
        let queries = async {
            let roots = bus.get_children(&Object::desktop()).await?;
            zbus::Result::Ok(join_all(roots.into_iter().map(query_application)).await)
        };
        let replies = self.changes.record_during(queries).await?;
        self.applications =
            replies.iter().map(|(root, application, _)| (root.clone(), *application)).collect();
        let top_levels = replies.into_iter().flat_map(|(_, application, children)| {
            children.into_iter().map(move |object| TopLevelNode { object, application })
        });
        Ok(top_levels.collect())
    }
}

/// Runs `future`. Returns `None` if it has not completed by `expires_at`.
fn block_until<T>(
    runtime: &Runtime,
    expires_at: Instant,
    deadline: &Deadline,
    future: impl Future<Output = T>,
) -> Result<Option<T>> {
    runtime
        .block_on(deadline, async { tokio::time::timeout_at(expires_at.into(), future).await.ok() })
}
