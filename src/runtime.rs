//! The tokio runtime for network I/O. The engine is blocking, with one thread per worker.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, OnceLock};

use axum::serve::ListenerExt;
use url::{Host, Url};

use crate::deadline::Deadline;
use crate::error::Result;

/// Starts on first use, so a run without network I/O starts no thread. Clones share it.
#[derive(Clone, Default)]
pub struct Runtime(Arc<Lazy>);

#[derive(Default)]
struct Lazy(OnceLock<tokio::runtime::Runtime>);

impl Runtime {
    pub fn handle(&self) -> &tokio::runtime::Handle {
        let start = || {
            tokio::runtime::Builder::new_multi_thread()
                .worker_threads(1)
                .thread_name("tdscript-io")
                .enable_all()
                .build()
                .expect("the system can start a thread")
        };
        self.0.0.get_or_init(start).handle()
    }

    /// Serves `app` on a free port of the loopback address, for as long as the runtime lives.
    pub fn serve(&self, app: axum::Router) -> std::io::Result<SocketAddr> {
        let _guard = self.handle().enter();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        tokio::spawn(async { axum::serve(listener, app).await });
        Ok(address)
    }

    /// Runs `future` until it completes or `deadline` expires. Call it from an engine thread,
    /// never from async code.
    pub fn block_on<T>(&self, deadline: &Deadline, future: impl Future<Output = T>) -> Result<T> {
        self.handle().block_on(async {
            tokio::pin!(future);
            loop {
                deadline.check()?;
                tokio::select! {
                    value = &mut future => return Ok(value),
                    () = deadline.cancel().cancelled() => {}
                    () = tokio::time::sleep(deadline.remaining()) => {}
                }
            }
        })
    }
}

/// Whether the host of `url` is a loopback address. Such URLs bypass proxies, as in the browser.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

impl Drop for Lazy {
    fn drop(&mut self) {
        // A plain drop would panic inside an embedder's own runtime.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
