//! Generates the functions' definitions in the `.d.rhai` format of Rhai's own language server.

use std::fmt::Write;

use super::functions::{self, Signature};

pub fn build_editor_definitions() -> String {
    let mut text = String::from("module static;\n");
    for function in functions::list_all() {
        let signature = function.signature();
        let prefix = if signature.is_property { "get " } else { "" };
        // The format has no union types.
        let return_type = match list_variants(signature.return_type)[..] {
            [variant] => variant,
            _ => "?",
        };
        for parameters in signature.arity().flat_map(|count| list_overloads(&signature, count)) {
            let (doc, name, parameters) = (function.doc, signature.name, parameters.join(", "));
            let _ =
                writeln!(text, "\n/// {doc}\nfn {prefix}{name}({parameters}) -> {return_type};");
        }
    }
    text
}

/// Returns one parameter list for each combination of the types of `argument_count` arguments.
fn list_overloads(signature: &Signature, argument_count: usize) -> Vec<Vec<String>> {
    let receiver = signature.is_method.then(|| "element: Element".to_owned());
    let mut overloads = vec![Vec::from_iter(receiver)];
    let mut optional_count = argument_count - signature.arity().start();
    for parameter in signature.parameters() {
        if parameter.is_optional && optional_count == 0 {
            continue;
        }
        optional_count -= usize::from(parameter.is_optional);
        let append_variants = |prefix: &Vec<String>| {
            let append =
                |variant| [&prefix[..], &[format!("{}: {variant}", parameter.name)]].concat();
            list_variants(parameter.value_type).into_iter().map(append).collect::<Vec<_>>()
        };
        overloads = overloads.iter().flat_map(append_variants).collect();
    }
    overloads
}

/// Returns the Rhai types that the declared `value_type` includes.
fn list_variants(value_type: &'static str) -> Vec<&'static str> {
    let variants = value_type.split(" | ").flat_map(|variant| match variant {
        "Number" => vec!["int", "float"],
        "Dynamic" => vec!["?"],
        _ => vec![variant],
    });
    variants.collect()
}
