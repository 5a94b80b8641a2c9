//! The rules in which one provider or model differs from the others that share its API.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Map, Value, json};
use tdscript::event::StepEvent;
use tdscript::geometry::Size;
use tdscript::internals::model::{PromptRunner, ValueSchema};
use tdscript::model::{BoxFormat, Part, Sampling};

use super::mock_provider::{MockProvider, build_response};
use super::provider_apis::{
    ProviderApi, mock_anthropic, mock_gemini, mock_mistral, mock_ollama, mock_openai, mock_xai,
};

const CLAUDE: &str = "anthropic/claude-sonnet-4-6";
const GEMINI: &str = "gemini/gemini-2.5-flash";

fn list_notices(provider: &MockProvider) -> Vec<String> {
    let events = provider.events.lock();
    let notices = events.iter().filter_map(|event| match event {
        StepEvent::Notice(text) => Some(text.clone()),
        _ => None,
    });
    notices.collect()
}

#[test]
fn output_limit_uses_the_field_that_the_provider_has() {
    let cases: [(_, ProviderApi, _); 3] = [
        ("mistral/pixtral-large-latest", mock_mistral, "max_tokens"),
        ("together/Qwen/Qwen3-VL-8B-Instruct", mock_mistral, "max_tokens"),
        ("openai/gpt-5", mock_openai, "max_completion_tokens"),
    ];
    for (model, api, field) in cases {
        let provider = MockProvider::with_api(api);
        provider.request_verdict(model, Sampling::default()).unwrap();
        assert_eq!(provider.get_last_body()[field], 8192, "{model}");
    }
}

#[test]
fn conflicting_sampling_parameters_are_omitted_with_a_notice() {
    let sampling = Sampling {
        temperature: Some(0.0),
        top_p: Some(0.9),
        top_k: Some(40),
        ..Sampling::default()
    };
    let provider = MockProvider::with_api(mock_anthropic);
    let list_sent_fields = |runner: PromptRunner, sampling| {
        PromptRunner { sampling, ..runner }.evaluate_assertion("it is dark").unwrap();
        let body = provider.get_last_body();
        let fields = ["temperature", "top_p", "top_k", "thinking"].into_iter();
        fields.filter(|field| body.get(field).is_some()).collect::<Vec<_>>()
    };
    let send_requests = |runner: PromptRunner| {
        assert_eq!(list_sent_fields(runner, sampling), ["temperature", "top_k"]);
        assert_eq!(list_sent_fields(runner, sampling), ["temperature", "top_k"]);
        assert_eq!(runner.client.call_count(), 3);
        assert_eq!(
            list_sent_fields(runner, Sampling { effort: Some(90), ..sampling }),
            ["thinking"]
        );
        let without_temperature = Sampling { temperature: None, repeatable: true, ..sampling };
        assert_eq!(list_sent_fields(runner, without_temperature), ["top_p", "top_k"]);
        Ok(())
    };
    provider.run_prompt(CLAUDE, sampling, send_requests).unwrap();
    let notices = list_notices(&provider);
    let options: Vec<_> = notices.iter().filter_map(|notice| notice.split('`').nth(1)).collect();
    assert_eq!(options, ["ai.top.p", "ai.top.p", "temperature", "ai.top.k"]);
    assert!(notices[0].contains("cannot both be specified"), "{notices:?}");
}

#[test]
fn schema_above_the_union_limit_is_sent_only_in_the_instructions() {
    // The extracted value is itself nullable.
    for (optional_count, has_format) in [(15, true), (16, false)] {
        let properties: Map<_, _> =
            (0..optional_count).map(|index| (format!("field_{index}"), json!("string"))).collect();
        let schema = json!({ "type": "object", "required": [], "properties": properties });
        let provider = MockProvider::with_api(mock_anthropic);
        let response = provider.run_prompt(CLAUDE, Sampling::default(), |runner| {
            runner.extract("the form", &ValueSchema::parse(&schema)?)
        });
        response.unwrap();
        let body = provider.get_last_body();
        assert_eq!(body.pointer("/output_config/format").is_some(), has_format);
        assert!(body["system"].to_string().contains("field_14"));
    }
}

#[test]
fn gemini_retry_delay_is_read_from_the_body() {
    let create_provider = |delay: &'static str| {
        MockProvider::new(move |index, path, headers, body| {
            let details = json!([
                { "@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [] },
                { "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay },
            ]);
            let error = json!({ "error": { "code": 429, "message": "Quota exceeded", "details": details } });
            Some(match index {
                0 => (StatusCode::TOO_MANY_REQUESTS, Json(error)).into_response(),
                _ => build_response(mock_gemini(path, headers, body)),
            })
        })
    };
    assert!(create_provider("0.001s").request_verdict(GEMINI, Sampling::default()).unwrap());
    // The default backoff would succeed, so this error proves that the delay was read.
    let error = create_provider("61s").request_verdict(GEMINI, Sampling::default()).unwrap_err();
    assert!(error.message().contains("Quota exceeded"), "{error}");
}

#[test]
fn gemini_invalid_key_and_block_reason_are_reported() {
    let provider = MockProvider { api_key: "revoked-key", ..MockProvider::with_api(mock_gemini) };
    let error = provider.request_verdict(GEMINI, Sampling::default()).unwrap_err();
    assert_eq!(error.fields()["status"], 400);
    assert_eq!(error.help(), Some("Check the key in TD_API_KEY."));

    let provider = MockProvider::with_api(|_, _, _| {
        Ok(json!({ "promptFeedback": { "blockReason": "PROHIBITED_CONTENT" } }))
    });
    let error = provider.request_verdict(GEMINI, Sampling::default()).unwrap_err();
    assert!(error.message().contains("the prompt was blocked: PROHIBITED_CONTENT"), "{error}");
}

#[test]
fn gemini_top_k_changes_no_other_parameter() {
    let provider = MockProvider::with_api(mock_gemini);
    for model in [GEMINI, "gemini/gemini-3-pro"] {
        for effort in [10, 50, 90] {
            let get_config = |top_k| {
                let sampling = Sampling { effort: Some(effort), top_k, ..Sampling::default() };
                provider.request_verdict(model, sampling).unwrap();
                provider.get_last_body()["generationConfig"].take()
            };
            let mut expected = get_config(None);
            assert!(expected["thinkingConfig"].is_object());
            expected["topK"] = json!(40);
            assert_eq!(get_config(Some(40)), expected, "{model} {effort}");
        }
    }
}

#[test]
fn xai_reasoning_tokens_are_counted() {
    let provider = MockProvider::with_api(mock_xai);
    provider.request_verdict("xai/grok-4", Sampling::default()).unwrap();
    let Some(StepEvent::ModelCall(call)) = provider.events.lock().pop() else { panic!("no call") };
    assert_eq!((call.input_tokens, call.output_tokens), (70, 207));
}

#[test]
fn effort_is_omitted_for_an_ollama_model_without_thinking() {
    let provider = MockProvider::with_api(mock_ollama);
    let sampling = Sampling { effort: Some(90), ..Sampling::default() };
    provider.request_verdict("ollama/llama3.2-vision", sampling).unwrap();
    assert_eq!(provider.get_last_body().get("think"), None);
    assert!(list_notices(&provider)[0].contains("rejects `generation.effort_level`"));
}

#[test]
fn each_ollama_message_has_at_most_one_image() {
    let provider = MockProvider::with_api(mock_ollama);
    let result = provider.run_prompt("ollama/llama3.2-vision", Sampling::default(), |runner| {
        let schema = json!({ "type": "object" });
        let mut request = runner.build_request("plan", schema, "", "Next action?".into());
        let screenshot = runner.context.screenshot().unwrap().clone();
        request.parts.splice(..0, [Part::Text("Earlier:".into()), screenshot.clone(), screenshot]);
        runner.client.send_request(request, |_| Ok(()))
    });
    result.unwrap();
    let body = provider.get_last_body();
    let messages = &body["messages"].as_array().unwrap()[1..];
    let count_images = |message: &Value| message["images"].as_array().unwrap().len();
    assert_eq!(messages.iter().map(count_images).collect::<Vec<_>>(), [1, 1, 1]);
    assert_eq!([&messages[0]["content"], &messages[2]["content"]], ["Earlier:", "Next action?"]);
}

#[test]
fn box_format_is_inferred_from_the_model_name_unless_it_is_set() {
    for (model, box_format, expected) in [
        ("UI-TARS-7B-DPO", None, "left,top,right,bottom from 0 to 1000"),
        ("UI-TARS-1.5-7B", None, "in pixels"),
        ("qwen3-vl", Some(BoxFormat::Pixels), "in pixels"),
        ("fine-tune", Some(BoxFormat::ThousandthsTopFirst), "ymin,xmin,ymax,xmax"),
    ] {
        let provider = MockProvider { box_format, ..MockProvider::with_api(mock_openai) };
        provider.request_verdict(model, Sampling::default()).unwrap();
        assert!(provider.get_last_body().to_string().contains(expected), "{model}");
    }
}

#[test]
fn screenshot_is_no_larger_than_openai_keeps_it() {
    let viewport = Size { width: 800, height: 800 };
    let provider = MockProvider { viewport, ..MockProvider::with_api(mock_openai) };
    provider.request_verdict("openai/gpt-4o", Sampling::default()).unwrap();
    assert!(provider.get_last_body().to_string().contains("the 768x768 picture"));
}
