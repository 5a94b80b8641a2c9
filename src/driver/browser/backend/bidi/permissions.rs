//! Grants a user context's permissions to each origin that it loads. BiDi has no grant for every origin.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::json;
use url::Url;

use super::commands::SetPermission;
use super::connection::{Call, Connection};
use crate::config::Permission;
use crate::driver::browser::backend::Pending;
use crate::driver::browser::firefox_limits::build_unsupported_error;

pub struct PermissionManager {
    connection: Arc<Connection>,
    /// By the id of the user context.
    grants: Mutex<HashMap<String, Grants>>,
}

#[derive(Default)]
struct Grants {
    permissions: HashSet<Permission>,
    origins: HashSet<String>,
}

impl PermissionManager {
    pub fn new(connection: &Arc<Connection>) -> Self {
        Self { connection: connection.clone(), grants: Mutex::default() }
    }

    pub fn grant_permission(&self, user_context: &str, permission: Permission) -> Pending<()> {
        use Permission::*;
        match permission {
            // The injected scripts implement the clipboard.
            ClipboardRead | ClipboardWrite => return Pending::resolved(&()),
            Geolocation | Midi | Notifications | PersistentStorage | ScreenWakeLock => {}
            _ => {
                let feature = format!("the permission {:?}", permission.as_str());
                return Pending::failed(build_unsupported_error(&feature));
            }
        }
        let mut grants = self.grants.lock();
        let Grants { permissions, origins } = grants.entry(user_context.into()).or_default();
        permissions.insert(permission);
        let send_grant = |origin: &String| self.send_grant(user_context, permission, origin);
        self.connection.join_calls("a permission", origins.iter().map(send_grant).collect())
    }

    /// Must be called before the document at `url` loads.
    pub fn add_document(&self, user_context: &str, url: &str) {
        let origin = match Url::parse(url) {
            // Each file is its own origin.
            Ok(url) if url.scheme() == "file" => url[..url::Position::AfterPath].to_owned(),
            Ok(url) if url.origin().is_tuple() => url.origin().ascii_serialization(),
            _ => return,
        };
        let mut grants = self.grants.lock();
        let Grants { permissions, origins } = grants.entry(user_context.into()).or_default();
        if origins.insert(origin.clone()) {
            for &permission in permissions.iter() {
                drop(self.send_grant(user_context, permission, &origin));
            }
        }
    }

    pub fn remove_context(&self, user_context: &str) {
        self.grants.lock().remove(user_context);
    }

    fn send_grant(
        &self,
        user_context: &str,
        permission: Permission,
        origin: &str,
    ) -> Call<IgnoredAny> {
        let descriptor = json!({ "name": permission.as_str() });
        self.connection.call(SetPermission { descriptor, state: "granted", origin, user_context })
    }
}
