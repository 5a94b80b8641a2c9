//! Items for the binary, the tests, the benchmarks and the fuzz targets. They are not part of the
//! API, and may change in any release.

#[cfg(feature = "cli")]
pub use crate::cli::main as run_cli;

pub mod agent {
    pub use crate::agent::{export_scripts, parse_plan};
}

pub mod browser {
    pub use crate::driver::browser::{Browser, LaunchOptions};
}

pub mod cache {
    pub use crate::cache::{
        CacheKey, CacheStore, CacheTransaction, QueryKind, QueryResponse, QueryScreenshot,
        Thresholds, TreeFingerprint,
    };
}

pub mod config {
    pub use crate::config::{BrowserName, BrowserOptions, Environment, ModelOptions, Setting};
}

pub mod files {
    pub use crate::files::write_atomically;
}

pub mod model {
    pub use crate::model::context::PromptContext;
    pub use crate::model::input::PromptInput;
    pub use crate::model::prompts::PromptRunner;
    pub use crate::model::registry::ModelRegistry;
    pub use crate::model::value_schema::ValueSchema;
}

pub mod phrase {
    pub use crate::phrase::*;
}

pub mod process {
    pub use crate::process::Child;
}

pub mod sandbox {
    pub use crate::sandbox::LocalDesktop;
}

pub mod secret {
    pub use crate::secret::{MASK_COLOR, Secrets};
}

#[cfg(feature = "desktop")]
pub mod vnc {
    pub use crate::driver::desktop::vnc::framebuffer::Region;
    pub use crate::driver::desktop::vnc::zrle::ZrleDecoder;
}

pub mod vision {
    pub use crate::vision::*;
}
