//! Renders steps as statements.

use std::collections::HashMap;
use std::path::Path;

use url::{Position, Url};

use super::step::{Click, Expression, Operation, Step};
use super::step_list::StepList;
use crate::config::Environment;
use crate::driver::{DialogAction, MouseButton, UploadedFile};
use crate::geometry::Point;
use crate::runner::interactive::literals::{
    LiteralRewriter, MIN_PASSWORD_CHARS, is_secret_name, quote_text,
};
use crate::secret::Secrets;

/// What the statements are relative to.
pub struct RenderContext {
    pub base_url: Option<Url>,
    /// The `file:` URL of the test's directory.
    pub directory_url: Option<Url>,
    pub environment: Environment,
}

#[derive(Default)]
pub struct RenderedScript {
    pub statements: Vec<String>,
    /// The name and value of each typed password that no variable holds.
    pub new_variables: Vec<(String, String)>,
    /// A sentence for each step that could not be recorded, and so throws.
    pub problems: Vec<String>,
}

/// Tracks the state that the statements so far produce in a replay.
struct Renderer<'a> {
    context: &'a RenderContext,
    rewriter: LiteralRewriter<'a>,
    get_upload_path: &'a dyn Fn(&UploadedFile) -> Result<String, String>,
    tab_ids: Vec<&'a str>,
    /// `None` after a tab has closed.
    current_tab_id: Option<&'a str>,
    dialog_action: Option<&'a DialogAction>,
    script: RenderedScript,
}

/// `get_upload_path` returns a file's path relative to the test, or why there is none.
pub fn render_steps(
    list: &StepList,
    context: &RenderContext,
    get_upload_path: &dyn Fn(&UploadedFile) -> Result<String, String>,
) -> RenderedScript {
    let (secrets, local_phrases) = (Secrets::default(), HashMap::new());
    for (name, value) in context.environment.iter() {
        if is_secret_name(name) && !value.starts_with('/') {
            secrets.add_key(name, value);
        }
    }
    let mut rewriter = LiteralRewriter {
        secrets: &secrets,
        environment: &context.environment,
        local_phrases: &local_phrases,
        session_directory: Path::new(""),
        path_prefix: String::new(),
        has_base_url: context.base_url.is_some(),
        new_variables: Vec::new(),
    };
    // A password may also occur in a locator, in a URL or in another field.
    for password in list.steps.iter().filter_map(find_password) {
        rewriter.build_secret_call(&password);
        if password.chars().count() >= MIN_PASSWORD_CHARS {
            secrets.add_password(&password);
        }
    }
    let mut renderer = Renderer {
        context,
        rewriter,
        get_upload_path,
        tab_ids: list.initial_tab_ids.iter().map(String::as_str).collect(),
        current_tab_id: Some(&list.initial_tab_id),
        dialog_action: None,
        script: RenderedScript::default(),
    };
    list.steps.iter().for_each(|step| renderer.add_step(step));
    RenderedScript { new_variables: renderer.rewriter.new_variables, ..renderer.script }
}

fn find_password(step: &Step) -> Option<String> {
    match &step.operation {
        Operation::Fill { value, is_password: true } if !value.is_empty() => Some(value.clone()),
        Operation::Open(url) => Url::parse(url).ok()?.password().map(Into::into),
        _ => None,
    }
}

impl<'a> Renderer<'a> {
    fn add_step(&mut self, step: &'a Step) {
        let tab_index = self.tab_ids.iter().position(|tab_id| *tab_id == step.tab_id);
        match (&step.operation, tab_index) {
            (Operation::Open(url), None) => {
                self.add_statement(Ok(format!("new_tab({});", self.format_url(url))));
                return self.add_tab(step);
            }
            (Operation::PopupOpened, _) => return self.add_tab(step),
            (Operation::PopupClosed, Some(index)) => return self.remove_tab(index),
            // The user opened the tab, and closed it without visiting a page.
            (Operation::CloseTab | Operation::PopupClosed, None) => return,
            (_, None) => {
                return self
                    .add_statement(Err("Its tab was not opened by a recorded step.".into()));
            }
            (_, Some(index)) if self.current_tab_id != Some(&step.tab_id) => {
                self.add_statement(Ok(format!("switch_tab({index});")));
                self.current_tab_id = Some(&step.tab_id);
            }
            (_, Some(_)) => {}
        }
        self.add_dialog_handler(step);
        for hover in &step.hovers {
            self.add_statement(require_locator(hover).map(|element| format!("{element}.hover();")));
        }
        let statement = self.format_operation(step).map(|statement| match step.starts_download {
            true => format!("download(|| {{ {statement} }});"),
            false => statement,
        });
        self.add_statement(statement);
        if let (Operation::CloseTab, Some(index)) = (&step.operation, tab_index) {
            self.remove_tab(index);
        }
    }

    fn add_tab(&mut self, step: &'a Step) {
        self.tab_ids.push(&step.tab_id);
        self.current_tab_id = Some(&step.tab_id);
    }

    fn remove_tab(&mut self, index: usize) {
        let tab_id = self.tab_ids.remove(index);
        self.current_tab_id.take_if(|current_id| *current_id == tab_id);
    }

    /// One handler responds to all dialogs of a step. Accepting is equivalent for all but a prompt.
    fn add_dialog_handler(&mut self, step: &'a Step) {
        let mut actions =
            step.dialog_actions.iter().filter(|action| **action != DialogAction::Accept(None));
        let Some(action) = actions.next().or(step.dialog_actions.first()) else { return };
        if actions.any(|other| other != action) {
            self.add_statement(Err(
                "The next step opened dialogs that got different responses.".into()
            ));
        }
        if self.dialog_action.replace(action) != Some(action) {
            self.add_statement(Ok(match action {
                DialogAction::Accept(None) => "on_dialog(\"accept\");".into(),
                DialogAction::Accept(Some(text)) => {
                    format!("on_dialog(\"accept\", {});", quote_text(text))
                }
                DialogAction::Dismiss => "on_dialog(\"dismiss\");".into(),
            }));
        }
    }

    /// A step that has no statement throws, so that the test cannot pass without it.
    fn add_statement(&mut self, statement: Result<String, String>) {
        let statement = statement.unwrap_or_else(|reason| {
            let problem = format!("A step was not recorded. {reason}");
            self.script.problems.push(self.rewriter.secrets.redact(&problem));
            format!("throw {};", quote_text(&problem))
        });
        self.script.statements.push(self.rewriter.rewrite_statement(&statement));
    }

    fn format_operation(&mut self, step: &Step) -> Result<String, String> {
        let call = match &step.operation {
            Operation::Click(click) => format_click(click),
            Operation::SetChecked(is_checked) => {
                if *is_checked { "check()" } else { "uncheck()" }.into()
            }
            Operation::DragTo { position, target, target_position } => {
                let options = [
                    format_position("position", *position),
                    format_position("target_position", *target_position),
                ];
                let arguments =
                    [Some(require_locator(target)?.to_owned()), format_options(options)];
                format!("drag_to({})", Vec::from_iter(arguments.into_iter().flatten()).join(", "))
            }
            Operation::Fill { value, .. } if value.is_empty() => "clear()".into(),
            Operation::Fill { value, is_password: true } => {
                format!("fill({})", self.rewriter.build_secret_call(value))
            }
            Operation::Fill { value, is_password: false } => format!("fill({})", quote_text(value)),
            Operation::Select(labels) => format!("select({})", format_texts(labels)),
            Operation::Press { keys, .. } => format!("press({})", quote_text(keys)),
            Operation::Upload(files) => {
                let paths: Result<Vec<_>, _> = files.iter().map(self.get_upload_path).collect();
                format!("upload({})", format_texts(&paths?))
            }
            Operation::Statement(text) => return Ok(text.clone()),
            Operation::Open(url) => format!("open({})", self.format_url(url)),
            Operation::Traverse(0) => "reload()".into(),
            Operation::Traverse(offset) => {
                vec![if *offset < 0 { "back()" } else { "forward()" }; offset.unsigned_abs()]
                    .join("; ")
            }
            Operation::CloseTab | Operation::PopupOpened | Operation::PopupClosed => {
                "close_tab()".into()
            }
        };
        Ok(match &step.element {
            Some(element) => format!("{}.{call};", require_locator(element)?),
            None => format!("{call};"),
        })
    }

    /// Returns a string literal, relative to `base_url` or to the test's directory if possible.
    fn format_url(&self, text: &str) -> String {
        let RenderContext { base_url, directory_url, .. } = self.context;
        let relative_url = Url::parse(text).ok().and_then(|url| {
            let (base, relative_url) = match base_url {
                Some(base) => (base, url[Position::BeforePath..].to_owned()),
                None => (directory_url.as_ref()?, directory_url.as_ref()?.make_relative(&url)?),
            };
            (base.join(&relative_url).ok()? == url).then_some(relative_url)
        });
        quote_text(relative_url.as_deref().unwrap_or(text))
    }
}

fn require_locator(expression: &Expression) -> Result<&str, String> {
    expression.as_deref().map_err(|element| format!("There is no locator for {element}."))
}

fn format_click(click: &Click) -> String {
    let mut modifiers = click.modifiers.clone();
    // Both open a link in a new tab.
    modifiers.extend((click.button == MouseButton::Middle).then(|| "cmdorctrl".into()));
    let method = match click.button {
        MouseButton::Right => "right_click",
        _ if click.is_double => "double_click",
        _ => "click",
    };
    let modifiers =
        (!modifiers.is_empty()).then(|| format!("modifiers: {}", format_array(&modifiers)));
    let options = format_options([modifiers, format_position("position", click.position)]);
    format!("{method}({})", options.unwrap_or_default())
}

fn format_position(key: &str, position: Option<Point>) -> Option<String> {
    position.map(|Point { x, y }| format!("{key}: #{{ x: {x}, y: {y} }}"))
}

fn format_options(entries: [Option<String>; 2]) -> Option<String> {
    let entries: Vec<_> = entries.into_iter().flatten().collect();
    (!entries.is_empty()).then(|| format!("#{{ {} }}", entries.join(", ")))
}

/// Returns a string literal for one text, and otherwise an array.
fn format_texts(texts: &[String]) -> String {
    match texts {
        [text] => quote_text(text),
        _ => format_array(texts),
    }
}

fn format_array(texts: &[String]) -> String {
    format!("[{}]", Vec::from_iter(texts.iter().map(|text| quote_text(text))).join(", "))
}
