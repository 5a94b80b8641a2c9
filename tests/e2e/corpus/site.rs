//! A set of labeled pages, served on loopback and open in a real browser.

use std::collections::HashMap;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tdscript::Options;
use tdscript::driver::{Detail, Driver, Limits, Wait};
use tdscript::event::Emitter;
use tdscript::internals::browser::{Browser, LaunchOptions};
use tdscript::internals::config::{Environment, Setting};
use tdscript::internals::secret::Secrets;
use tdscript::tree::{NodeId, Tree};
use tdscript::{Cancel, Deadline};
use tower_http::services::ServeDir;

use crate::support::{
    AppServer, Server, build_browser_options, get_component_path, get_repository_path, is_firefox,
};

/// The pages draw their charts and close their menus on timers of their own.
const RENDER_DELAY: Duration = Duration::from_millis(2500);

pub struct Site {
    pub set: &'static str,
    server: Server,
    /// The real apps, by name. A page of one is written `NAME:PATH`.
    apps: HashMap<&'static str, AppServer>,
    options: Options,
    deadline: Deadline,
    browser: Browser,
}

pub struct OpenPage<'a> {
    site: &'a Site,
    driver: Box<dyn Driver>,
}

impl Site {
    pub fn serve_first_set() -> Self {
        Self::new("first", Server::serve_directory(&get_component_path("node_modules")))
    }

    pub fn serve_second_set() -> Self {
        let pages = ServeDir::new(get_repository_path("tests/corpus/second/pages"));
        // AdminLTE's package leaves out the jQuery, Bootstrap and icon font that its pages load.
        let plugins =
            ServeDir::new(get_component_path("node_modules/startbootstrap-sb-admin-2/vendor"));
        let router = Router::new()
            .nest_service("/admin-lte/plugins", plugins)
            .fallback_service(pages.fallback(ServeDir::new(get_component_path("design-systems"))));
        Self::new("second", Server::start(router))
    }

    pub fn serve_third_set() -> Self {
        Self::new(
            "third",
            Server::serve_directory(&get_repository_path("tests/corpus/third/pages")),
        )
    }

    pub fn serve_fourth_set() -> Self {
        let router = Router::new()
            .nest_service("/pages", ServeDir::new(get_repository_path("tests/corpus/fourth/pages")))
            .fallback_service(ServeDir::new(get_component_path("fourth-corpus")));
        Self::new("fourth", Server::start(router))
    }

    /// Serves the pages of `set`, and starts the apps in its `apps` directory.
    pub fn serve_with_apps(set: &'static str, app_names: &[&'static str]) -> Self {
        let directory = get_repository_path("tests/corpus").join(set);
        let pages = ServeDir::new(directory.join("pages"))
            .fallback(ServeDir::new(get_component_path("design-systems")));
        let start_app = |&name: &&'static str| {
            let bin_directory = get_component_path(&format!("corpus-apps/{name}/bin"));
            let path = format!("{}:{}", bin_directory.display(), std::env::var("PATH").unwrap());
            let mut command = Command::new(directory.join("apps").join(name).join("start"));
            (name, AppServer::start(command.env("PATH", path), &[]))
        };
        let apps = app_names.iter().map(start_app).collect();
        Self { apps, ..Self::new(set, Server::start(Router::new().fallback_service(pages))) }
    }

    fn new(set: &'static str, server: Server) -> Self {
        let mut options = build_browser_options();
        options.browser.browser_args = vec![
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".into(),
            // Gives each element the `computedRole` and `computedName` of Chromium's own tree.
            "--enable-blink-features=ComputedAccessibilityInfo".into(),
            "--force-renderer-accessibility".into(),
        ];
        if is_firefox() {
            options.browser.browser_args.clear();
            // The server itself is the proxy, so that no request leaves this machine.
            let proxy =
                serde_json::json!({ "server": server.get_url("/"), "bypass": ["127.0.0.1"] });
            options.browser.network.proxy.assign(&proxy, std::path::Path::new("")).unwrap();
        }
        let environment: Environment = std::env::vars().collect();
        let browser = Browser::launch(&LaunchOptions::new(&options.browser, &environment).unwrap());
        let deadline = Deadline::new(Duration::from_secs(600), Cancel::default());
        Self { set, server, apps: HashMap::new(), options, deadline, browser: browser.unwrap() }
    }

    pub fn read_lines<T: DeserializeOwned>(&self, file: &str) -> Vec<T> {
        let path = get_repository_path("tests/corpus").join(self.set).join(file);
        let text = std::fs::read_to_string(path).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Opens all the pages, so that they draw at the same time.
    pub fn open_pages(&self, paths: &[&str]) -> Vec<OpenPage<'_>> {
        let open = |path: &&str| {
            let blank = self.browser.new_page(&self.options.browser, None, &self.deadline).unwrap();
            let mut driver = blank.into_driver(Emitter::new(Secrets::default(), |_| {}));
            let url = self.get_page_url(path).parse().unwrap();
            driver.page().unwrap().navigate(&url, self.get_limits()).unwrap();
            driver.observe(Wait::Settled, Detail::Plain, self.get_limits()).unwrap();
            OpenPage { site: self, driver }
        };
        let pages = paths.iter().map(open).collect();
        std::thread::sleep(RENDER_DELAY);
        pages
    }

    fn get_page_url(&self, page: &str) -> String {
        match page.split_once(':') {
            Some((app_name, path)) => self.apps[app_name].get_url(path),
            None => self.server.get_url(&format!("/{page}")),
        }
    }

    fn get_limits(&self) -> Limits<'_> {
        Limits { deadline: &self.deadline, wait: &self.options.wait }
    }
}

impl OpenPage<'_> {
    pub fn take_snapshot(&mut self) -> Arc<Tree> {
        self.driver.observe(Wait::Settled, Detail::Look, self.site.get_limits()).unwrap().tree
    }

    pub fn call(&mut self, function: &str, element: Option<NodeId>, argument: Value) -> Value {
        let page = self.driver.page().unwrap();
        page.evaluate(function, element, &argument, self.site.get_limits())
            .unwrap()
            .unwrap_or_default()
    }
}
