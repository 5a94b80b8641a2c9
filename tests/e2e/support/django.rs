//! A new Django admin on a loopback port.

use std::process::Command;

use super::app_server::AppServer;
use super::{get_component_path, get_repository_path};

/// Stops when dropped. Its one user is `admin`.
pub struct Django(AppServer);

impl Django {
    pub const PASSWORD: &str = "correct-horse-7";

    /// `python` is added to the site's `urls.py`, to change the app.
    pub fn start(python: &str) -> Self {
        get_component_path("venv/bin/django-admin");
        let mut command = Command::new(get_repository_path("scripts/django-admin"));
        Self(AppServer::start(&mut command, &[Self::PASSWORD, python]))
    }

    pub fn get_url(&self, path: &str) -> String {
        self.0.get_url(path)
    }
}
