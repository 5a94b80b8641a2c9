//! Browser-only commands: scripts, dialogs, downloads and storage state.

use std::path::PathBuf;

use serde_json::Value;

use super::command::Command;
use super::context::CallContext;
use super::element::Element;
use super::session::{Session, storage_state};
use crate::deadline::get_instant_after;
use crate::driver::{Dialog, DialogAction, Wait};
use crate::error::{Error, Result};
use crate::tree::truncate_text;

/// Evaluates `source` in the page. If it is a function, calls it with `argument`.
pub fn evaluate(
    session: &mut Session,
    context: &CallContext,
    source: &str,
    argument: &Value,
) -> Result<Value> {
    session.run_step(context, Command::Js, &summarize_source(source), |session| {
        session.begin_action(context)?;
        let page = session.drivers.get_page(context)?;
        Ok(page.evaluate(source, None, argument, context.limits())?.unwrap_or_default())
    })
}

/// Calls the function `source` with `element` and `argument`.
pub fn evaluate_on(
    session: &mut Session,
    context: &CallContext,
    element: &Element,
    source: &str,
    argument: &Value,
) -> Result<Value> {
    session.run_step(context, Command::Js, &summarize_source(source), |session| {
        element.require_resolved()?;
        let tree = session.begin_action(context)?.tree;
        let id = tree[element.find_index(&tree)?].id;
        session.steps.report_elements(context, &[element.require_resolved()?]);
        let page = session.drivers.get_page(context)?;
        let value = page.evaluate(source, Some(id), argument, context.limits())?;
        value.ok_or_else(|| build_detached_error(element))
    })
}

/// `action` is "accept" or "dismiss". `prompt_text` is the input for a prompt dialog.
pub fn set_dialog_handler(
    session: &mut Session,
    context: &CallContext,
    action: &str,
    prompt_text: Option<String>,
) -> Result<()> {
    let action = match action {
        "accept" => DialogAction::Accept(prompt_text),
        "dismiss" => DialogAction::Dismiss,
        _ => {
            return Err(Error::script(format!(
                "The `answer` of `on_dialog` must be \"accept\" or \"dismiss\", not {action:?}."
            )));
        }
    };
    // A dialog that the previous action is about to open gets the previous handler.
    session.read_tree(context, Wait::Ready)?;
    session.drivers.get_page(context)?.set_dialog_action(action);
    Ok(())
}

pub fn get_last_dialog(session: &mut Session, context: &CallContext) -> Result<Option<Dialog>> {
    session.read_tree(context, Wait::Settled)?;
    Ok(session.drivers.get_page(context)?.get_last_dialog())
}

/// Call it before the action that starts a download.
pub fn expect_download(session: &mut Session, context: &CallContext) -> Result<()> {
    session.drivers.get_page(context)?.expect_download(context.limits())
}

/// Waits for the download, and returns its path.
pub fn finish_download(session: &mut Session, context: &CallContext) -> Result<PathBuf> {
    session.run_step(context, Command::Download, "", |session| {
        let (directory, timeout) =
            (context.get_artifact_directory("downloads"), context.find_timeout());
        let page = session.drivers.get_page(context)?;
        let Some(path) =
            page.finish_download(&directory, get_instant_after(timeout), context.limits())?
        else {
            let message = format!("No download began within {} ms.", timeout.as_millis());
            return Err(Error::action("download", message));
        };
        context.attach_file("download", &path);
        Ok(path)
    })
}

/// Saves the cookies and storage of the settled page as `name`, for the `state` option.
pub fn save_state(session: &mut Session, context: &CallContext, name: &str) -> Result<()> {
    session.run_step(context, Command::SaveState, name, |session| {
        let path = storage_state::get_state_path(context, name)?;
        session.read_tree(context, Wait::Settled)?;
        let state = session.drivers.get_page(context)?.export_state(context.limits())?;
        storage_state::write_state(&path, state)
    })
}

pub(super) fn build_detached_error(element: &Element) -> Error {
    element.build_action_error("read", "it is detached from the page")
}

/// Collapses `source` to one short line, for a step description.
pub(super) fn summarize_source(source: &str) -> String {
    truncate_text(&source.split_whitespace().collect::<Vec<_>>().join(" "), 80)
}
