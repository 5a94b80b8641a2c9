"""Creates the experiments, runs and registered models that the corpus lines refer to."""

from mlflow import MlflowClient

START_TIME_MS = 1_750_000_000_000

client = MlflowClient()
experiment = client.create_experiment("churn-prediction")
client.create_experiment("demand-forecast")
for position, (name, status) in enumerate(
    [("baseline", "FINISHED"), ("deep-trees", "FINISHED"), ("more-features", "FAILED"), ("tuned", "FINISHED")]
):
    start_time = START_TIME_MS + position * 3_600_000
    run_id = client.create_run(experiment, start_time, run_name=name).info.run_id
    client.log_param(run_id, "max_depth", 4 + 2 * position)
    client.log_metric(run_id, "accuracy", 0.8 + position / 50)
    client.set_terminated(run_id, status, start_time + (position + 1) * 30_000)
client.create_registered_model("churn-classifier", {"team": "growth"}, "Predicts who cancels next month.")
client.create_registered_model("forecaster")
for _ in range(2):
    client.create_model_version("churn-classifier", "file:///models/churn", run_id)
client.set_registered_model_alias("churn-classifier", "champion", "2")
