//! The browser driver and the commands, on small pages that each isolate one case.

mod accessibility;
mod actionability;
mod apps;
mod fields;
mod frames;
mod incremental_snapshots;
mod isolation;
mod launch;
mod mail;
mod network;
mod page_driver;
mod staging;
mod stdlib;
mod tabs;
mod tree;
mod visibility;
mod waiting;

use std::collections::HashMap;
use std::time::Duration;

use axum::Router;
use axum::extract::Query;
use axum::response::Html;
use axum::routing::any;
use tower_http::services::ServeDir;

use crate::support::{Project, Run, Server};

/// A project whose directory is served over HTTP. `/slow?ms=300&body=text` is a delayed response.
struct Site {
    project: Project,
    server: Server,
}

impl Site {
    /// In each page, `{other}` is replaced with a cross-site origin of the same server.
    fn new(pages: &[(&str, &str)]) -> Self {
        let respond_after_delay = |Query(query): Query<HashMap<String, String>>| async move {
            tokio::time::sleep(Duration::from_millis(query["ms"].parse().unwrap())).await;
            Html(query.get("body").cloned().unwrap_or_default())
        };
        let project = Project::default();
        let router = Router::new()
            .route("/slow", any(respond_after_delay))
            .fallback_service(ServeDir::new(project.root()));
        let server = Server::start(router);
        for (name, body) in pages {
            project.write_page(
                name,
                &body.replace("{other}", &format!("http://localhost:{}", server.port)),
            );
        }
        project.write_file("tdscript.toml", format!("base_url = {:?}", server.get_url("/")));
        Self { project, server }
    }

    fn run(&self, script: &str) -> Run {
        self.project.run_script(script)
    }
}
