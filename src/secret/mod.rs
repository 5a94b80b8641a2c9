//! Secret values, with the one redactor for text and the one masker for screenshots.

mod credentials;
mod decode;
mod encodings;
mod mask;
mod ocr;
mod redactor;
mod screen;
mod set;
mod source;

pub use credentials::is_credential_name;
pub use mask::{MASK_COLOR, Mask, find_secret_nodes};
pub use ocr::register_misread_secrets;
pub use redactor::{REDACTED, Secrets};
pub use screen::{PaintedText, ScreenText, SecretRegions, find_opaque_regions};
pub use source::register_script_secrets;
