//! The signature of a script function.

use std::fmt;
use std::ops::RangeInclusive;

/// The key and the documentation of an option whose value is an element or a function, and which is
/// therefore in no [`Group`](crate::config::Group).
pub type HandleOption = (&'static str, &'static str);

/// Displays without types, as in `element.fill(text, options?)`.
#[derive(Clone, Copy)]
pub struct Signature {
    pub name: &'static str,
    pub is_method: bool,
    pub is_property: bool,
    pub return_type: &'static str,
    parameters: &'static str,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub is_optional: bool,
    pub value_type: &'static str,
}

impl Signature {
    /// `text` is `name(a: T, b?: T) -> T`, `element.name(a: T) -> T` or `element.property -> T`. `?`
    /// marks an optional parameter, and the default return type is `()`.
    ///
    /// A type is `String`, `int`, `Number` (an integer or a float), `bool`, `Map`, `FnPtr`, `Element`,
    /// `Dynamic` (any value), `()`, an array such as `[Map]`, or a union such as `int | String`.
    pub fn parse(text: &'static str) -> Self {
        let (text, return_type) = text.split_once(" -> ").unwrap_or((text, "()"));
        let method = text.strip_prefix("element.");
        let call = method.unwrap_or(text).trim_end_matches(')');
        let (name, parameters) = call.split_once('(').unwrap_or((call, ""));
        Self {
            name,
            is_method: method.is_some(),
            is_property: !call.contains('('),
            return_type,
            parameters,
        }
    }

    /// Excludes the receiver of a method.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter> + use<> {
        self.parameters.split_terminator(", ").map(|text| {
            let (name, value_type) = text.split_once(": ").unwrap_or((text, ""));
            let is_optional = name.ends_with('?');
            Parameter { name: name.trim_end_matches('?'), is_optional, value_type }
        })
    }

    pub fn arity(&self) -> RangeInclusive<usize> {
        let required_count = self.parameters().filter(|parameter| !parameter.is_optional).count();
        required_count..=self.parameters().count()
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", if self.is_method { "element." } else { "" }, self.name)?;
        if self.is_property {
            return Ok(());
        }
        let parameters = self.parameters().map(|Parameter { name, is_optional, .. }| {
            format!("{name}{}", if is_optional { "?" } else { "" })
        });
        write!(formatter, "({})", parameters.collect::<Vec<_>>().join(", "))
    }
}
