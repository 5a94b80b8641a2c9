//! A key-value store over HTTP, through which the pages of several users share state.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::{Method, header};
use axum::routing::any;
use parking_lot::Mutex;

/// `PUT /store/KEY` stores its body, `DELETE` removes it, and each returns the resulting value.
pub fn create_store_router() -> Router {
    let values = Arc::new(Mutex::new(BTreeMap::<String, String>::new()));
    let respond = move |method: Method, Path(key): Path<String>, body: String| async move {
        let mut values = values.lock();
        match method {
            Method::PUT => values.insert(key.clone(), body),
            Method::DELETE => values.remove(&key),
            _ => None,
        };
        ([(header::CACHE_CONTROL, "no-store")], values.get(&key).cloned().unwrap_or_default())
    };
    Router::new().route("/store/{key}", any(respond))
}
