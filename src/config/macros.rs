//! The macros that declare options.

/// Declares a struct of options. Each field is `name: Type = default,` below its doc comment.
/// `..field: Group,` (listed first) flattens another group's keys into this one. With
/// `struct Name or field`, a value that is not a map sets that one field, as in `redraw: false`.
macro_rules! options {
    (
        $(#[$meta:meta])*
        pub struct $name:ident $(or $shorthand:ident)? {
            $(..$group:ident: $group_type:ty,)*
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $name {
            $(pub $group: $group_type,)*
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($group: Default::default(),)* $($field: $default,)* }
            }
        }

        impl $crate::config::OptionGroup for $name {
            fn list_keys(&self) -> Vec<&'static str> {
                [$(vec![stringify!($field).trim_start_matches("r#")],)* $(self.$group.list_keys(),)*].concat()
            }

            fn assign_key(
                &mut self,
                key: &str,
                value: &serde_json::Value,
                base_directory: &std::path::Path,
            ) -> Option<Result<(), $crate::config::ConfigError>> {
                $(if key == stringify!($field).trim_start_matches("r#") {
                    return Some($crate::config::Setting::assign(&mut self.$field, value, base_directory));
                })*
                None $(.or_else(|| self.$group.assign_key(key, value, base_directory)))*
            }

            fn list_docs(&self) -> Vec<$crate::config::OptionDoc> {
                [
                    $($crate::config::Setting::describe(
                        &self.$field,
                        stringify!($field).trim_start_matches("r#"),
                        concat!($($doc),+).trim(),
                    ),)*
                    $(self.$group.list_docs(),)*
                ]
                .concat()
            }
        }

        impl $crate::config::Setting for $name {
            fn assign(
                &mut self,
                value: &serde_json::Value,
                base_directory: &std::path::Path,
            ) -> Result<(), $crate::config::ConfigError> {
                $(if !value.is_object() {
                    return self.$shorthand.assign(value, base_directory);
                })?
                let map = value.as_object().ok_or_else(|| $crate::config::ConfigError::from_invalid_value("a map", value))?;
                $crate::config::OptionGroup::apply(self, map, base_directory)
            }

            fn describe(&self, key: &str, doc: &str) -> Vec<$crate::config::OptionDoc> {
                let group_doc = $crate::config::OptionDoc {
                    key: key.into(),
                    expected_type: concat!("a map" $(, ", or the value of `", stringify!($shorthand), "`")?).into(),
                    default: String::new(),
                    doc: doc.into(),
                };
                let nested = $crate::config::OptionGroup::list_docs(self).into_iter().map(|nested| {
                    $crate::config::OptionDoc { key: format!("{key}.{}", nested.key), ..nested }
                });
                std::iter::once(group_doc).chain(nested).collect()
            }

            fn list_paths(&self) -> Vec<&std::path::Path> {
                [
                    $($crate::config::Setting::list_paths(&self.$field),)*
                    $($crate::config::Setting::list_paths(&self.$group),)*
                ]
                .concat()
            }
        }
    };
}

/// Declares an enum option whose value is one of a fixed set of strings.
macro_rules! choices {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl $crate::config::ScalarSetting for $name {
            fn describe_type() -> String {
                [$(concat!('"', $text, '"')),+].join(" or ")
            }

            fn parse(value: &serde_json::Value, _: &std::path::Path) -> Option<Self> {
                match value.as_str()? {
                    $($text => Some(Self::$variant),)+
                    _ => None,
                }
            }

            fn format_value(&self) -> String {
                format!("{:?}", self.as_str())
            }
        }
    };
}

pub(crate) use {choices, options};
