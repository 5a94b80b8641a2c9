//! A browser driver that a test calls directly.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tdscript::driver::{Detail, Driver, Input, Limits, Wait};
use tdscript::event::Emitter;
use tdscript::internals::browser::{Browser, LaunchOptions};
use tdscript::internals::secret::Secrets;
use tdscript::tree::Tree;
use tdscript::{Cancel, Deadline, Options};

use crate::support::build_browser_options;

pub struct PageDriver {
    driver: Box<dyn Driver>,
    deadline: Deadline,
    options: Options,
}

impl PageDriver {
    pub fn launch() -> Self {
        let options = build_browser_options();
        let launch_options =
            LaunchOptions::new(&options.browser, &std::env::vars().collect()).unwrap();
        let browser = Browser::launch(&launch_options).unwrap();
        let deadline = Deadline::new(Duration::from_secs(3600), Cancel::default());
        let page = browser.new_page(&options.browser, None, &deadline).unwrap();
        let driver = page.into_driver(Emitter::new(Secrets::default(), |_| {}));
        Self { driver, deadline, options }
    }

    pub fn open(&mut self, url: &str) {
        let (driver, limits) = self.borrow_parts();
        driver.page().unwrap().navigate(&url.parse().unwrap(), limits).unwrap();
    }

    pub fn read_tree(&mut self, wait: Wait) -> Arc<Tree> {
        let (driver, limits) = self.borrow_parts();
        driver.observe(wait, Detail::Plain, limits).unwrap().tree
    }

    pub fn evaluate(&mut self, source: &str) -> Value {
        let (driver, limits) = self.borrow_parts();
        driver.page().unwrap().evaluate(source, None, &Value::Null, limits).unwrap().unwrap()
    }

    pub fn send_input(&mut self, input: Input) {
        let (driver, limits) = self.borrow_parts();
        let _ = driver.input(&[input], None, limits).unwrap();
    }

    fn borrow_parts(&mut self) -> (&mut dyn Driver, Limits<'_>) {
        (&mut *self.driver, Limits { deadline: &self.deadline, wait: &self.options.wait })
    }
}
