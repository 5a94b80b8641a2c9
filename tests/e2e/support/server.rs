//! An HTTP server on a free loopback port.

use std::path::Path;

use axum::Router;
use tokio::runtime::Runtime;
use tower_http::services::ServeDir;

/// Stops when dropped.
pub struct Server {
    pub port: u16,
    _runtime: Runtime,
}

impl Server {
    pub fn start(router: Router) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { port, _runtime: runtime }
    }

    pub fn serve_directory(directory: &Path) -> Self {
        Self::start(Router::new().fallback_service(ServeDir::new(directory)))
    }

    /// `path` starts with `/`.
    pub fn get_url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }
}
