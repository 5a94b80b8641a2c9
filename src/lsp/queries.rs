//! The handlers of the requests about one document. Each returns `None` unless the document is open.

use std::collections::HashMap;

use gen_lsp_types::{
    ActiveParameter, CodeAction, CodeActionKind, CodeActionParams, CodeActionResponse, CodeLens,
    CodeLensParams, Command, CompletionItem, CompletionItemKind, CompletionParams,
    CompletionResponse, Definition, DefinitionParams, DefinitionResponse, Diagnostic,
    DiagnosticSeverity, DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, Hover,
    HoverParams, Location, MarkupContent, MarkupKind, ParameterInformation, Range, SignatureHelp,
    SignatureHelpParams, SignatureInformation, SymbolKind, TextEdit, Uri, WorkspaceEdit,
};
use serde_json::json;

use super::diagnostics::convert_problem;
use super::document::Document;
use super::extensions::RUN_COMMAND;
use super::state::State;
use crate::runner::editor::list_suggestion_problems;
use crate::script::analysis::{self, Item, ItemKind, OutlineEntry, OutlineKind};

pub fn list_completions(state: &State, parameters: CompletionParams) -> Option<CompletionResponse> {
    let (document, file, offset) = state.parse_at(&parameters.text_document_position_params)?;
    let (range, items) = analysis::list_completions(&file, offset);
    let range = document.lines.to_range(&range);
    let convert_item = |item: Item| CompletionItem {
        kind: Some(match item.kind {
            ItemKind::Variable => CompletionItemKind::Variable,
            ItemKind::Module => CompletionItemKind::Module,
            ItemKind::Directory => CompletionItemKind::Folder,
            ItemKind::Function => CompletionItemKind::Function,
            ItemKind::Method => CompletionItemKind::Method,
            ItemKind::Property => CompletionItemKind::Property,
            ItemKind::Option => CompletionItemKind::Field,
            ItemKind::Value => CompletionItemKind::EnumMember,
            ItemKind::Keyword => CompletionItemKind::Keyword,
        }),
        detail: Some(item.signature).filter(|signature| !signature.is_empty()),
        documentation: (!item.doc.is_empty()).then(|| to_markdown(item.doc).into()),
        sort_text: Some(format!("{}{}", u8::from(item.is_from_rhai), item.name)),
        text_edit: Some(TextEdit { range, new_text: item.name.clone() }.into()),
        label: item.name,
        ..CompletionItem::default()
    };
    Some(CompletionResponse::CompletionItemList(items.into_iter().map(convert_item).collect()))
}

pub fn build_hover(state: &State, parameters: HoverParams) -> Option<Hover> {
    let (document, file, offset) = state.parse_at(&parameters.text_document_position_params)?;
    let (range, items) = analysis::resolve_at(&file, offset)?;
    let Item { signature, doc, .. } = items.first()?;
    let contents = to_markdown(format!("```rhai\n{signature}\n```\n\n{doc}").trim_end().into());
    Some(Hover { contents: contents.into(), range: Some(document.lines.to_range(&range)) })
}

pub fn build_signature_help(
    state: &State,
    parameters: SignatureHelpParams,
) -> Option<SignatureHelp> {
    let (_, file, offset) = state.parse_at(&parameters.text_document_position_params)?;
    let call = analysis::find_active_call(&file, offset)?;
    let convert_overload = |item: Item| {
        // Offsets, because a parameter's name may also occur in the function's name.
        let mut end = item.signature.find('(').unwrap_or_default();
        let to_column = |offset: usize| item.signature[..offset].encode_utf16().count() as u32;
        let parameters = item.parameters.iter().filter_map(|parameter| {
            let start = end + item.signature[end..].find(parameter)?;
            end = start + parameter.len();
            let label = (to_column(start), to_column(end)).into();
            Some(ParameterInformation { label, documentation: None })
        });
        SignatureInformation {
            parameters: Some(parameters.collect()),
            label: item.signature,
            documentation: Some(to_markdown(item.doc).into()),
            active_parameter: None,
        }
    };
    Some(SignatureHelp {
        signatures: call.overloads.into_iter().map(convert_overload).collect(),
        active_signature: Some(call.overload_index as u32),
        active_parameter: Some(ActiveParameter::Int(call.parameter_index as u32)),
    })
}

pub fn find_definition(state: &State, parameters: DefinitionParams) -> Option<DefinitionResponse> {
    let (_, file, offset) = state.parse_at(&parameters.text_document_position_params)?;
    let (_, items) = analysis::resolve_at(&file, offset)?;
    let (module, range) = items.first()?.definition.as_ref()?;
    let (uri, start) = state.locate_offset(module, range.start)?;
    let location = Location { uri, range: Range { start, end: start } };
    Some(DefinitionResponse::Definition(Definition::Location(location)))
}

pub fn list_symbols(
    state: &State,
    parameters: DocumentSymbolParams,
) -> Option<DocumentSymbolResponse> {
    let (document, file) = state.parse_document(&parameters.text_document.uri)?;
    let symbols = convert_outline(document, &analysis::build_outline(&file));
    Some(DocumentSymbolResponse::DocumentSymbolList(symbols))
}

pub fn list_lenses(state: &State, parameters: CodeLensParams) -> Option<Vec<CodeLens>> {
    let (document, file) = state.parse_document(&parameters.text_document.uri)?;
    let commands = list_run_commands(document, &file).into_iter();
    Some(
        commands
            .map(|(range, command)| CodeLens { range, command: Some(command), data: None })
            .collect(),
    )
}

/// Returns the quick fixes for the lines of the request. In an editor that shows no lenses, the
/// commands of the enclosing blocks follow.
pub fn list_actions(
    state: &State,
    parameters: CodeActionParams,
) -> Option<Vec<CodeActionResponse>> {
    let CodeActionParams { text_document, range, context, .. } = parameters;
    let (document, file) = state.parse_document(&text_document.uri)?;
    let is_on_lines =
        |other: &Range| other.start.line <= range.end.line && range.start.line <= other.end.line;
    // Suggestions are read again, since not every editor reports that a run has changed their file.
    let suggestions = list_suggestion_problems(state.workspace.directory(), &document.path, &file);
    let suggestions =
        suggestions.iter().map(|problem| convert_problem(&state.client, document, problem));
    let lints = context.diagnostics.into_iter().filter(|diagnostic| {
        diagnostic.source.as_deref() == Some("tdscript")
            && diagnostic.severity != Some(DiagnosticSeverity::Information)
    });
    let diagnostics = lints.chain(suggestions).filter(|diagnostic| is_on_lines(&diagnostic.range));
    let mut actions: Vec<_> =
        diagnostics.flat_map(|diagnostic| list_quick_fixes(&document.uri, &diagnostic)).collect();
    if !state.supports_code_lens && context.only.is_none() {
        let commands = list_run_commands(document, &file).into_iter().rev();
        let enclosing_commands = commands.filter(|(block_range, _)| is_on_lines(block_range));
        actions.extend(enclosing_commands.map(|(_, command)| CodeActionResponse::Command(command)));
    }
    Some(actions)
}

fn list_quick_fixes(uri: &Uri, diagnostic: &Diagnostic) -> Vec<CodeActionResponse> {
    let edits = diagnostic.data.clone().and_then(|data| serde_json::from_value(data).ok());
    let convert_edit = |edit: TextEdit| {
        CodeActionResponse::CodeAction(CodeAction {
            title: format!("Replace with {}", edit.new_text),
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![diagnostic.clone()]),
            edit: Some(WorkspaceEdit {
                changes: Some(HashMap::from([(uri.clone(), vec![edit])])),
                ..WorkspaceEdit::default()
            }),
            ..CodeAction::default()
        })
    };
    Vec::into_iter(edits.unwrap_or_default()).map(convert_edit).collect()
}

fn convert_outline(document: &Document, entries: &[OutlineEntry]) -> Vec<DocumentSymbol> {
    let convert_entry = |entry: &OutlineEntry| {
        let kind = match entry.kind {
            OutlineKind::Test => SymbolKind::Method,
            OutlineKind::Group => SymbolKind::Namespace,
            OutlineKind::Hook => SymbolKind::Event,
            OutlineKind::Function => SymbolKind::Function,
        };
        let [range, name_range] =
            [&entry.range, &entry.name_range].map(|range| document.lines.to_range(range));
        let children = Some(convert_outline(document, &entry.children));
        DocumentSymbol::new(entry.name.clone(), None, kind, None, None, range, name_range, children)
    };
    entries.iter().map(convert_entry).collect()
}

/// Returns the range of each test and group, outermost first, with the command that runs it. A file
/// that is a test as a whole has one command.
fn list_run_commands(document: &Document, file: &analysis::ParsedFile) -> Vec<(Range, Command)> {
    let create_command = |title: &str, arguments| Command {
        title: title.into(),
        command: RUN_COMMAND.into(),
        arguments: Some(arguments),
        tooltip: None,
    };
    let (mut commands, mut pending) = (Vec::new(), analysis::build_outline(file));
    pending.reverse();
    while let Some(OutlineEntry { kind, range, children, .. }) = pending.pop() {
        let title = match kind {
            OutlineKind::Test => "Run test",
            OutlineKind::Group => "Run group",
            OutlineKind::Hook | OutlineKind::Function => continue,
        };
        let range = document.lines.to_range(&range);
        let arguments = vec![json!(document.uri), json!(range.start.line), json!(range.end.line)];
        commands.push((range, create_command(title, arguments)));
        pending.extend(children.into_iter().rev());
    }
    if commands.is_empty() && analysis::has_top_level_steps(file) {
        let range = document.lines.to_range(&(0..file.text().len()));
        commands.push((range, create_command("Run file", vec![json!(document.uri)])));
    }
    commands
}

fn to_markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}
