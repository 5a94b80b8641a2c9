//! A client's retries, redaction and budget, with a scripted model.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::*;
use crate::config::ModelOptions;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::event::Emitter;
use crate::secret::Secrets;

/// Returns `responses` in order, and rejects any request with a temperature.
struct ScriptedModel {
    responses: Mutex<Vec<&'static str>>,
    requests: Mutex<Vec<Request>>,
}

impl Model for ScriptedModel {
    fn complete(&self, request: &Request, _: &Deadline) -> Result<Completion> {
        self.requests.lock().push(request.clone());
        if request.sampling.temperature.is_some() {
            return Err(error(Some(400), "Unsupported value: 'temperature'"));
        }
        let text = self.responses.lock().remove(0).into();
        Ok(Completion { text, input_tokens: 60, ..Completion::default() })
    }
}

fn create_client(
    responses: &[&'static str],
    options: &ModelOptions,
) -> (ModelClient, Arc<ScriptedModel>) {
    let model =
        Arc::new(ScriptedModel { responses: responses.to_vec().into(), requests: <_>::default() });
    let secrets = Secrets::default();
    secrets.add("PIN", "8841");
    let deadline = Deadline::new(std::time::Duration::MAX, <_>::default());
    let mut registry = ModelRegistry::default();
    registry.set_custom_model("scripted", model.clone());
    let client = registry.create_client(None, options, &Emitter::new(secrets, drop), &deadline);
    (client.unwrap().unwrap(), model)
}

fn request_verdict(client: &ModelClient, sampling: Sampling) -> Result<bool> {
    let parts = vec![Part::Text("the PIN is 8841".into())];
    let request =
        Request { name: "verdict", schema: Value::Null, instructions: "".into(), parts, sampling };
    client.send_request(request, |response| response["holds"].as_bool().ok_or("no verdict".into()))
}

const TRUE_VERDICT: &str = r#"{"holds": true}"#;

#[test]
fn invalid_response_is_retried_once_and_secrets_are_redacted() {
    let (client, model) = create_client(&["", TRUE_VERDICT, "{}", "{}"], &ModelOptions::default());
    assert!(request_verdict(&client, Sampling::default()).unwrap());
    let error = request_verdict(&client, Sampling::default()).unwrap_err();
    assert_eq!((error.name(), client.call_count()), ("ModelError", 4));
    let requests = format!("{:?}", model.requests.lock());
    assert!(requests.contains("the PIN is {{secret:PIN}}") && !requests.contains("8841"));
}

#[test]
fn only_an_implicit_temperature_is_dropped() {
    let (client, _) = create_client(&[TRUE_VERDICT, TRUE_VERDICT], &ModelOptions::default());
    let repeatable = Sampling { repeatable: true, ..Sampling::default() };
    assert!(
        request_verdict(&client, repeatable).unwrap()
            && request_verdict(&client, repeatable).unwrap()
    );
    assert_eq!(client.call_count(), 3);
    let explicit = Sampling { temperature: Some(0.5), ..repeatable };
    assert!(request_verdict(&client, explicit).unwrap_err().message().contains("temperature"));
}

#[test]
fn exhausted_budget_rejects_further_calls() {
    let call_limit = ModelOptions { max_model_calls: Some(2), ..ModelOptions::default() };
    let token_limit = ModelOptions { max_tokens: Some(100), ..ModelOptions::default() };
    for (options, option_name) in [(call_limit, "max_model_calls"), (token_limit, "max_tokens")] {
        let (client, model) = create_client(&[TRUE_VERDICT; 3], &options);
        let results = [(); 3].map(|()| request_verdict(&client, Sampling::default()));
        assert!(results[2].as_ref().unwrap_err().message().contains(option_name));
        assert_eq!(model.requests.lock().len(), 2);
    }
}
