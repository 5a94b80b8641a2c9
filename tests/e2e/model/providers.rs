//! Each provider's requests against a loopback mock of its API, and against failing servers.

use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use serde_json::{Value, json};
use tdscript::Cancel;
use tdscript::event::StepEvent;
use tdscript::internals::model::ValueSchema;
use tdscript::model::Sampling;

use super::mock_provider::{MockProvider, build_error_response, build_response};
use super::provider_apis::{self, ProviderApi};

const PROVIDERS: [(&str, ProviderApi, &str); 4] = [
    ("openai/gpt-4o", provider_apis::mock_openai, "/top_p"),
    ("anthropic/claude-sonnet-4-6", provider_apis::mock_anthropic, "/top_k"),
    ("gemini/gemini-2.5-flash", provider_apis::mock_gemini, "/generationConfig/topK"),
    ("ollama/qwen3-vl:8b", provider_apis::mock_ollama, "/options/top_k"),
];

#[test]
fn every_schema_is_valid_for_each_provider() {
    let schema = json!({ "type": "object", "required": ["rows"], "properties": {
        "rows": [{ "name": "string", "size": { "type": "integer", "minimum": 1 } }],
        "state": { "enum": ["on", "off"] },
    } });
    for (model, api, _) in PROVIDERS {
        let provider = MockProvider::with_api(api);
        let verdict = provider.run_prompt(model, Sampling::default(), |runner| {
            runner.locate("the door")?;
            runner.extract("the rows", &ValueSchema::parse(&schema)?)?;
            runner.evaluate_assertion("it is dark")
        });
        assert!(verdict.unwrap_or_else(|error| panic!("{model}: {error}")).is_true);
        let requests = format!("{:?}", provider.requests.lock());
        assert!(
            !requests.contains("temperature") && !requests.contains("key-for-openai-alone"),
            "{model}"
        );
        assert_eq!(requests.contains("output_config"), model.starts_with("anthropic"), "{model}");
        assert_eq!(requests.contains("maxLength"), model.starts_with("ollama"), "{model}");
        let Some(StepEvent::ModelCall(call)) = provider.events.lock().pop() else {
            panic!("no call")
        };
        assert_eq!(
            (&*call.schema, call.input_tokens, call.output_tokens),
            ("verdict", 70, 7),
            "{model}"
        );
    }
}

#[test]
fn sampling_and_effort_map_to_provider_specific_fields() {
    for (model, api, json_pointer) in PROVIDERS {
        let provider = MockProvider::with_api(api);
        let sampling = Sampling {
            temperature: Some(0.2),
            top_p: Some(0.9),
            top_k: Some(40),
            ..Sampling::default()
        };
        provider
            .request_verdict(model, sampling)
            .unwrap_or_else(|error| panic!("{model}: {error}"));
        let body = provider.get_last_body();
        assert!(
            body.pointer(json_pointer).is_some()
                && body.to_string().contains("\"temperature\":0.2"),
            "{model}"
        );
        provider
            .request_verdict(model, Sampling { effort: Some(90), ..Sampling::default() })
            .unwrap();
        let body = provider.get_last_body().to_string();
        assert!(body.contains("effort") || body.contains("\"think"), "{model}");
    }
}

#[test]
fn model_name_is_sent_unchanged() {
    let provider = MockProvider::with_api(provider_apis::mock_openai);
    provider.request_verdict("Qwen/qwen-vl-max", Sampling::default()).unwrap();
    assert_eq!(provider.get_last_body()["model"], "Qwen/qwen-vl-max");
}

#[test]
fn transient_error_is_retried() {
    let provider = MockProvider::new(|index, path, headers, body| {
        Some([429, 529, 503].get(index).map_or_else(
            || build_response(provider_apis::mock_openai(path, headers, body)),
            |status| build_error_response(*status, "Busy"),
        ))
    });
    assert!(provider.request_verdict("openai/m", Sampling::default()).unwrap());
}

#[test]
fn persistent_error_is_a_model_error_with_the_provider_message() {
    let fail_with = |status, message: &'static str| {
        MockProvider::new(move |_, _, _, _| Some(build_error_response(status, message)))
    };
    let wrong_key =
        fail_with(401, "Incorrect API key provided").assert_model_error("Incorrect API key", 1);
    assert!(
        wrong_key.fields()["status"] == 401 && wrong_key.help().unwrap().contains("TD_API_KEY")
    );
    fail_with(429, "Rate limit reached").assert_model_error("Rate limit reached", 4);
    fail_with(429, "insufficient_quota").assert_model_error("insufficient_quota", 1);
    fail_with(500, "Outage").assert_model_error("Outage (HTTP 500", 4);
    let long_retry_after = (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "86400")], "Slow down");
    MockProvider::new(move |_, _, _, _| Some(long_retry_after.into_response()))
        .assert_model_error("Slow down", 1);
}

#[test]
fn malformed_response_is_a_model_error() {
    let respond_with = |content_type: &'static str, body: String| {
        MockProvider::new(move |_, _, _, _| {
            Some(([("content-type", content_type)], body.clone()).into_response())
        })
    };
    respond_with("text/event-stream", "data: {}\n\n".into())
        .assert_model_error("streamed its response", 1);
    respond_with("text/html", "<h1>Welcome</h1>".into()).assert_model_error("not JSON", 1);
    respond_with("application/json", "{\"choices\": [".into())
        .assert_model_error("malformed JSON", 1);
    let respond_with_message = |message: Value| {
        respond_with("application/json", json!({ "choices": [{ "message": message }] }).to_string())
    };
    respond_with_message(json!({ "content": null, "refusal": "I cannot look at that." }))
        .assert_model_error("I cannot look at that.", 2);
    respond_with_message(json!({ "content": "x".repeat(5 << 20) }))
        .assert_model_error("limit of 4 MiB", 1);
}

#[test]
fn redirect_is_not_followed() {
    let redirect_target = MockProvider::with_api(provider_apis::mock_openai);
    let target = redirect_target.server.get_url("/v1/chat/completions");
    let redirect = move |_, _: &str, _: &HeaderMap, _: &Value| {
        Some(axum::response::Redirect::temporary(&target).into_response())
    };
    MockProvider::new(redirect).assert_model_error("HTTP 307", 1);
    assert!(redirect_target.requests.lock().is_empty());
}

#[test]
fn unresponsive_server_causes_a_timeout_or_an_interruption() {
    let provider = MockProvider {
        timeout: Duration::from_millis(200),
        ..MockProvider::new(|_, _, _, _| None)
    };
    assert!(
        provider
            .request_verdict("openai/m", Sampling::default())
            .unwrap_err()
            .message()
            .contains("timed out")
    );

    let cancel = Cancel::new();
    let on_request = cancel.clone();
    let provider = MockProvider {
        cancel,
        ..MockProvider::new(move |_, _, _, _| {
            on_request.cancel();
            None
        })
    };
    assert_eq!(
        provider.request_verdict("openai/m", Sampling::default()).unwrap_err().name(),
        "Interrupted"
    );
}
