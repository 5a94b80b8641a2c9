//! Options of `ai()`. Each can be set per call or for the whole run.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use super::callback::Callback;
use super::group_list::{GroupList, ListItem};
use super::macros::{choices, options};
use super::setting::{ScalarSetting, Text};

options! {
    pub struct AgentOptions {
        /// Maximum number of times that the judge, the model that verifies the outcome, checks a task.
        tries: NonZeroU32 = NonZeroU32::new(7).unwrap(),
        /// Maximum number of requests to the controller, the model that chooses the next actions.
        max_steps: NonZeroU32 = NonZeroU32::new(30).unwrap(),
        /// Timeout for one task, including model requests.
        max_execution_time: Duration = Duration::from_secs(300),
        /// Values for the task's `{name}` placeholders. A recording can be replayed with different values.
        vars: BTreeMap<String, Text> = BTreeMap::new(),
        /// Script functions that the agent can call as tools.
        actions: GroupList<Tool> = GroupList::default(),
        /// Hosts that the agent may visit in addition to the app's own, such as `"pay.test"`,
        /// `"*.pay.test"` or `"localhost:3000"`.
        allowed_domains: Vec<String> = Vec::new(),
        /// Whether the controller receives the list of elements. With `false` it receives only
        /// screenshots and acts by coordinates, and the task is not recorded.
        element_grounding: bool = true,
        /// Number of screenshots sent to the controller, including the current one.
        screenshot_history_depth: u32 = 2,
        /// The model that chooses actions. Defaults to `model`.
        controller_model: Option<String> = None,
        /// The model that verifies the outcome. Defaults to `model`.
        judge_model: Option<String> = None,
        /// A file whose text is added to the controller's built-in instructions.
        controller_prompt: Option<PathBuf> = None,
        /// A file whose text is added to the judge's built-in instructions.
        judge_prompt: Option<PathBuf> = None,
        /// Sampling parameters for the controller. They do not apply to the judge.
        generation: GenerationOptions = GenerationOptions::default(),
        /// When the judge checks the task, in addition to each time the controller reports success.
        /// `"OnStagnation:N"` checks after N consecutive steps that changed nothing.
        judge_frequency: JudgeFrequency = JudgeFrequency::OnStagnation(2),
        /// Natural-language assertions that are evaluated when the task ends.
        criteria: Vec<String> = Vec::new(),
        /// Whether the task fails if any of its `criteria` is false.
        gate_inline_verdicts: bool = true,
        /// The checks that decide whether the task passed. Defaults to one `"goal-completion"` check.
        oracles: GroupList<Oracle> = GroupList::default(),
        /// The weight of each oracle type in the result's `score`. If set, an omitted type has weight 0.
        scoring_weights: ScoringWeights = ScoringWeights::default(),
        /// Whether the task's steps are saved to `replays/` when the test passes.
        record: bool = true,
        /// Overrides how the task runs. `"llm"` ignores the recording and uses the model, `"replay"`
        /// replays without healing, and `"replay-with-heal"` heals even if `replay_heal` is `"off"`.
        force_tier: Option<Tier> = None,
        /// How a replayed step is repaired (healed) when its element has changed: by fixed rules and then
        /// by the model (`"llm"`), by fixed rules only (`"deterministic"`), or not at all (`"off"`).
        replay_heal: HealMode = HealMode::Llm,
        /// Whether the model continues the task when a replay cannot.
        allow_llm_fallback: bool = true,
        /// An identifier that is attached to each model call in the results.
        agent_run_id: Option<String> = None,
    }
}

options! {
    pub struct GenerationOptions {
        /// Overrides `ai.temperature`.
        temperature: Option<f64> = None,
        /// The model's reasoning effort.
        effort_level: Option<EffortLevel> = None,
    }
}

options! {
    pub struct Tool {
        /// The tool name that the model sees.
        name: String = String::new(),
        /// Tells the model what the tool does and which arguments it takes.
        description: String = String::new(),
        /// The function to call with the model's arguments. Its return value is sent to the model.
        run: Option<Callback> = None,
    }
}

options! {
    pub struct Oracle {
        /// The kind of check.
        r#type: Option<OracleType> = None,
        /// With `true`, the result counts toward `score` but never fails the task.
        advisory: bool = false,
        /// For `url-match`: a substring that the URL must contain, in which `*` matches any text, or a
        /// regular expression.
        pattern: Option<String> = None,
        /// For `step-count`: the minimum number of actions.
        min: Option<u32> = None,
        /// For `step-count`: the maximum number of actions.
        max: Option<u32> = None,
        /// For `dom-assert`: a natural-language locator, as for `find`, that must match an element.
        description: Option<String> = None,
        /// For `dom-assert`: a CSS selector that must match a visible element.
        selector: Option<String> = None,
        /// For `function`: the function that must return `true`.
        run: Option<Callback> = None,
    }
}

choices! {
    pub enum OracleType {
        GoalCompletion = "goal-completion",
        UrlMatch = "url-match",
        StepCount = "step-count",
        NoConsoleErrors = "no-console-errors",
        DomAssert = "dom-assert",
        Function = "function",
    }
}

choices! {
    /// Whether a task runs with the model or from its recording.
    pub enum Tier {
        Llm = "llm",
        Replay = "replay",
        ReplayWithHeal = "replay-with-heal",
    }
}

choices! {
    pub enum HealMode {
        Llm = "llm",
        Deterministic = "deterministic",
        Off = "off",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JudgeFrequency {
    EveryNSteps(u32),
    /// After this many consecutive steps that changed nothing.
    OnStagnation(u32),
}

impl ScalarSetting for JudgeFrequency {
    fn describe_type() -> String {
        r#""EveryStep", "EveryNSteps:N" or "OnStagnation:N""#.into()
    }

    fn parse(value: &Value, _: &Path) -> Option<Self> {
        if value == "EveryStep" {
            return Some(Self::EveryNSteps(1));
        }
        let (kind, count) = value.as_str()?.split_once(':')?;
        let count = count.trim().parse::<NonZeroU32>().ok()?.get();
        match kind {
            "EveryNSteps" => Some(Self::EveryNSteps(count)),
            "OnStagnation" => Some(Self::OnStagnation(count)),
            _ => None,
        }
    }

    fn format_value(&self) -> String {
        match self {
            Self::EveryNSteps(count) => format!("\"EveryNSteps:{count}\""),
            Self::OnStagnation(count) => format!("\"OnStagnation:{count}\""),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EffortLevel(pub u32);

impl ScalarSetting for EffortLevel {
    fn describe_type() -> String {
        "an integer from 1 to 100".into()
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        u32::parse(value, base_directory).filter(|level| (1..=100).contains(level)).map(Self)
    }

    fn format_value(&self) -> String {
        self.0.to_string()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ScoringWeights(pub Vec<(OracleType, f64)>);

impl ScalarSetting for ScoringWeights {
    fn describe_type() -> String {
        "a map from oracle types to non-negative numbers".into()
    }

    fn parse(value: &Value, base_directory: &Path) -> Option<Self> {
        let parse_entry = |(kind, weight): (&String, &Value)| {
            let kind = OracleType::parse(&kind.as_str().into(), base_directory)?;
            Some((kind, weight.as_f64().filter(|weight| *weight >= 0.0)?))
        };
        value.as_object()?.iter().map(parse_entry).collect::<Option<_>>().map(Self)
    }

    fn format_value(&self) -> String {
        let entries =
            self.0.iter().map(|(kind, weight)| format!("{}: {weight}", kind.format_value()));
        format!("#{{{}}}", entries.collect::<Vec<_>>().join(", "))
    }
}

impl ListItem for Tool {
    fn find_error(&self) -> Option<String> {
        (self.name.trim().is_empty() || self.run.is_none())
            .then(|| "needs `name` and `run` in each entry".into())
    }
}

impl ListItem for Oracle {
    fn find_error(&self) -> Option<String> {
        let Some(kind) = self.r#type else { return Some("needs `type` in each entry".into()) };
        let allowed_keys: &[_] = match kind {
            OracleType::GoalCompletion | OracleType::NoConsoleErrors => &[],
            OracleType::UrlMatch => &["pattern"],
            OracleType::StepCount => &["min", "max"],
            OracleType::DomAssert => &["description", "selector"],
            OracleType::Function => &["run"],
        };
        let keys = [
            ("pattern", self.pattern.is_some()),
            ("min", self.min.is_some()),
            ("max", self.max.is_some()),
            ("description", self.description.is_some()),
            ("selector", self.selector.is_some()),
            ("run", self.run.is_some()),
        ];
        let set_keys: Vec<_> =
            keys.iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key).collect();
        match set_keys.iter().find(|key| !allowed_keys.contains(key)) {
            Some(key) => Some(format!("does not accept `{key}` for type {}", kind.format_value())),
            None => (set_keys.is_empty() && !allowed_keys.is_empty()).then(|| {
                format!("needs `{}` for type {}", allowed_keys.join("` or `"), kind.format_value())
            }),
        }
    }
}
