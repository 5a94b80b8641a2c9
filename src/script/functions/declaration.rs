//! The declaration of one script function.

use super::call::{Call, CallResult};
use super::signature::{HandleOption, Signature};
use crate::config::{OptionDoc, OptionGroup};
use crate::script::Capability;

pub type Handler = fn(&Call) -> CallResult;

pub struct Function {
    /// See [`Signature::parse`].
    pub signature_text: &'static str,
    pub doc: &'static str,
    /// Whether it may be called outside a test.
    pub is_pure: bool,
    pub required_capability: Option<Capability>,
    /// Creates the default options of its last argument.
    pub options: Option<fn() -> Box<dyn OptionGroup>>,
    pub handle_options: &'static [HandleOption],
    /// The kind of phrase that its first argument is.
    pub phrase: Option<Phrase>,
    pub(super) handler: Handler,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phrase {
    Locator,
    Assertion,
    Task,
}

impl Function {
    /// A function that reads or changes the system under test.
    pub(super) const fn command(
        signature: &'static str,
        doc: &'static str,
        handler: Handler,
    ) -> Self {
        Self {
            signature_text: signature,
            doc,
            is_pure: false,
            required_capability: None,
            options: None,
            handle_options: &[],
            phrase: None,
            handler,
        }
    }

    pub(super) const fn pure(signature: &'static str, doc: &'static str, handler: Handler) -> Self {
        Self { is_pure: true, ..Self::command(signature, doc, handler) }
    }

    pub(super) const fn with_capability(self, capability: Capability) -> Self {
        Self { required_capability: Some(capability), ..self }
    }

    pub(super) const fn with_options<T: OptionGroup + Default + 'static>(
        self,
        handle_options: &'static [HandleOption],
    ) -> Self {
        Self { options: Some(|| Box::new(T::default())), handle_options, ..self }
    }

    pub(super) const fn with_phrase(self, phrase: Phrase) -> Self {
        Self { phrase: Some(phrase), ..self }
    }

    pub fn signature(&self) -> Signature {
        Signature::parse(self.signature_text)
    }

    /// Returns the options of its last argument, or `None` if it takes none.
    pub fn list_option_docs(&self) -> Option<Vec<OptionDoc>> {
        let handle_options = self.handle_options.iter().map(|(key, doc)| OptionDoc {
            key: key.to_string(),
            expected_type: String::new(),
            default: String::new(),
            doc: doc.to_string(),
        });
        Some(handle_options.chain(self.options?().list_docs()).collect())
    }
}
