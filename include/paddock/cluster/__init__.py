"""The kubernetes mode: stages as pods, and services as KServe InferenceServices."""
