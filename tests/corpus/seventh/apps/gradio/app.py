"""Three pages of a translation tool, built from Gradio's stock components."""

import gradio as gr

with gr.Blocks(title="Polyglot", analytics_enabled=False) as app:
    gr.Markdown("# Polyglot translator\nPaste a text and pick a language.")
    with gr.Tab("Text"):
        with gr.Row():
            with gr.Column():
                source = gr.Textbox("Good morning", label="Source text", lines=3)
                gr.Dropdown(["French", "German", "Spanish"], value="German", label="Target language")
                gr.Radio(["Formal", "Neutral", "Casual"], value="Neutral", label="Tone")
                gr.Checkbox(True, label="Keep formatting")
                with gr.Row():
                    gr.Button("Clear")
                    gr.Button("Translate", variant="primary")
            with gr.Column():
                gr.Textbox("Guten Morgen", label="Translation", lines=3, interactive=False, buttons=["copy"])
                gr.Label({"English": 0.92, "Dutch": 0.05, "Danish": 0.03}, label="Detected language")
                gr.Button("Flag", interactive=False)
        with gr.Accordion("Advanced options", open=False):
            gr.Number(4, label="Beam size")
    with gr.Tab("Documents"):
        gr.File(label="Document")
    with gr.Tab("Glossary"):
        gr.Textbox(label="Term")

with app.route("Training", "/training"):
    gr.Markdown("## Fine-tune a model")
    with gr.Row():
        with gr.Column():
            gr.Textbox(label="Run name", placeholder="my-first-run", info="Letters and dashes only", interactive=True)
            gr.Slider(1, 20, 5, step=1, label="Epochs", interactive=True)
            gr.Slider(0, 1, 0.1, label="Dropout", interactive=True)
            gr.Number(32, label="Batch size", interactive=True)
        with gr.Column():
            gr.CheckboxGroup(["News", "Legal", "Medical"], value=["News", "Legal"], label="Domains", interactive=True)
            gr.Dropdown(["en-de", "en-fr", "en-es"], value=["en-de", "en-fr"], multiselect=True, label="Language pairs", interactive=True)
            gr.Textbox(label="API token", type="password", interactive=True)
            with gr.Row():
                gr.Button("Start training", variant="primary")
                gr.Button("Stop", variant="stop")
    gr.Dataframe(
        [["baseline", "Finished", 31.2, 10], ["legal-v2", "Running", 28.4, 3], ["medical", "Failed", 12.9, 1]],
        headers=["Run", "Status", "BLEU", "Hours"],
        label="Recent runs",
    )

with app.route("Assistant", "/assistant"):
    gr.Markdown("## Ask the assistant")
    with gr.Row():
        with gr.Column(scale=3):
            gr.Chatbot(
                [
                    {"role": "user", "content": "How do I say thank you in German?"},
                    {"role": "assistant", "content": "You say Danke."},
                ],
                label="Conversation",
                height=320,
            )
            gr.Textbox(placeholder="Type a message...", show_label=False, submit_btn=True, interactive=True)
        with gr.Column(scale=1):
            gr.Dropdown(["small", "large"], value="small", label="Model", interactive=True)
            gr.Textbox("You are a patient tutor.", label="System prompt", lines=3, interactive=True)
            gr.Checkbox(False, label="Stream replies", interactive=True)
            gr.Button("New chat")

app.launch()
