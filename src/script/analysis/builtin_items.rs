//! The items that no script declares: tdscript's functions, Rhai's functions and the keywords.

use std::any::TypeId;
use std::sync::LazyLock;

use rhai::{Array, Dynamic, Engine, FnPtr, FuncInfo, FuncMetadata, ImmutableString, Map};

use super::item::{Item, ItemKind};
use super::lexer::is_name_character;
use crate::script::functions::{self, Function};
use crate::script::keywords::{AFTER_ALL, AFTER_EACH, BEFORE_ALL, BEFORE_EACH, DESCRIBE, TEST};

/// The keyword, the operands and the documentation of each block.
const BLOCKS: [(&str, &str, &str); 6] = [
    (TEST, "\"name\" { }", "Declares a test."),
    (DESCRIBE, "\"name\" { }", "Declares a group of tests, with its own hooks and options."),
    (BEFORE_ALL, "{ }", "Runs once, before the tests of the file or the group."),
    (BEFORE_EACH, "{ }", "Runs before each test of the file or the group."),
    (AFTER_EACH, "{ }", "Runs after each test of the file or the group, also after a failure."),
    (AFTER_ALL, "{ }", "Runs once, after the tests of the file or the group."),
];

#[rustfmt::skip]
const RHAI_KEYWORDS: [&str; 21] = [
    "as", "break", "catch", "const", "continue", "else", "export", "false", "fn", "for", "if",
    "import", "in", "let", "private", "return", "switch", "throw", "true", "try", "while",
];

/// The Rust types of the values that scripts use, with their names in signatures. An array of any
/// type is `Array`.
const VALUE_TYPES: [(TypeId, &str); 9] = [
    (TypeId::of::<ImmutableString>(), "String"),
    (TypeId::of::<i64>(), "int"),
    (TypeId::of::<f64>(), "float"),
    (TypeId::of::<bool>(), "bool"),
    (TypeId::of::<char>(), "char"),
    (TypeId::of::<Array>(), "Array"),
    (TypeId::of::<Map>(), "Map"),
    (TypeId::of::<FnPtr>(), "FnPtr"),
    (TypeId::of::<Dynamic>(), "Dynamic"),
];

struct RhaiFunction {
    name: String,
    /// The name and the type of each parameter.
    parameters: Vec<(String, &'static str)>,
    return_type: Option<&'static str>,
    doc: String,
}

static RHAI_FUNCTIONS: LazyLock<Vec<RhaiFunction>> = LazyLock::new(|| {
    let convert = |info: FuncInfo| RhaiFunction::from_metadata(info.metadata);
    let mut functions = Engine::new().collect_fn_metadata(None, convert, true);
    functions
        .sort_by_cached_key(|function| (function.parameters.len(), function.parameters.clone()));
    functions
});

/// Returns the functions and the keywords that can start an expression or a statement.
pub fn list_global_items() -> impl Iterator<Item = Item> {
    let own_functions = functions::list_all().filter(|function| !function.signature().is_method);
    let rhai_functions = RHAI_FUNCTIONS.iter().filter(|function| {
        functions::find_by_name(&function.name).all(|own| own.signature().is_method)
    });
    let blocks = BLOCKS.into_iter().map(|(keyword, operands, doc)| {
        Item::new(ItemKind::Keyword, keyword, format!("{keyword} {operands}"), doc)
    });
    let keywords = RHAI_KEYWORDS.map(|word| Item::new(ItemKind::Keyword, word, String::new(), ""));
    (own_functions.map(convert_function))
        .chain(rhai_functions.map(|function| function.to_item(ItemKind::Function)))
        .chain(blocks)
        .chain(keywords)
}

/// Returns the methods and the properties of `receiver_type`, or of all types if it is `None`.
pub fn list_members(receiver_type: Option<&'static str>) -> impl Iterator<Item = Item> {
    let accepts = move |parameter_type: &str| match receiver_type {
        None => true,
        Some(array_type) if array_type.starts_with('[') => parameter_type == "Array",
        Some("Number") => matches!(parameter_type, "int" | "float"),
        Some(receiver_type) => receiver_type == parameter_type,
    };
    let own_members = functions::list_all()
        .filter(move |function| function.signature().is_method && accepts("Element"));
    let rhai_members = RHAI_FUNCTIONS.iter().filter(move |function| {
        let receiver = function.parameters.first();
        receiver.is_some_and(|(_, value_type)| accepts(value_type) || *value_type == "Dynamic")
    });
    (own_members.map(convert_function))
        .chain(rhai_members.map(|function| function.to_item(ItemKind::Method)))
}

fn convert_function(function: &'static Function) -> Item {
    let signature = function.signature();
    let kind = match (signature.is_property, signature.is_method) {
        (true, _) => ItemKind::Property,
        (false, true) => ItemKind::Method,
        (false, false) => ItemKind::Function,
    };
    let parameters = signature.parameters().map(|parameter| {
        let marker = if parameter.is_optional { "?" } else { "" };
        format!("{}{marker}: {}", parameter.name, parameter.value_type)
    });
    Item {
        parameters: parameters.collect(),
        value_type: signature.return_type.split(" | ").next().filter(|name| *name != "Dynamic"),
        function: Some(function),
        ..Item::new(kind, signature.name, function.signature_text.into(), function.doc)
    }
}

impl RhaiFunction {
    /// Returns `None` for an operator, a property, and an overload for a type not in `VALUE_TYPES`.
    fn from_metadata(metadata: &FuncMetadata) -> Option<Self> {
        let names = metadata.params_info.iter().map(|info| info.split(':').next().unwrap_or("_"));
        let parameters = names.zip(&metadata.param_types).map(|(name, type_id)| {
            let (_, value_type) = VALUE_TYPES.iter().find(|(known_id, _)| known_id == type_id)?;
            Some((name.trim().to_owned(), *value_type))
        });
        let parameters: Vec<_> = parameters.collect::<Option<_>>()?;
        if !metadata.name.chars().all(is_name_character) || parameters.len() != metadata.num_params
        {
            return None;
        }
        let mut return_type_words = metadata.return_type.split(|c| !is_name_character(c));
        let return_type = return_type_words.find_map(|word| match word {
            "String" | "ImmutableString" => Some("String"),
            "INT" | "i64" => Some("int"),
            "FLOAT" | "f64" => Some("float"),
            _ => ["Array", "Map", "bool"].into_iter().find(|name| *name == word),
        });
        let lines = metadata.comments.iter().flat_map(|comment| comment.lines());
        let lines = lines.map(|line| line.trim_start_matches('/').trim());
        let summary: Vec<_> = lines.take_while(|line| !line.starts_with('#')).collect();
        let (name, doc) = (metadata.name.to_string(), summary.join("\n").trim().into());
        Some(Self { name, parameters, return_type, doc })
    }

    fn to_item(&self, kind: ItemKind) -> Item {
        let (receiver, parameters) =
            self.parameters.split_at(usize::from(kind == ItemKind::Method));
        let prefix = receiver.first().map(|(name, _)| format!("{name}.")).unwrap_or_default();
        let parameters: Vec<_> =
            parameters.iter().map(|(name, value_type)| format!("{name}: {value_type}")).collect();
        let suffix = self.return_type.map(|name| format!(" -> {name}")).unwrap_or_default();
        let signature = format!("{prefix}{}({}){suffix}", self.name, parameters.join(", "));
        Item {
            parameters,
            is_from_rhai: true,
            value_type: self.return_type,
            ..Item::new(kind, &self.name, signature, &self.doc)
        }
    }
}
