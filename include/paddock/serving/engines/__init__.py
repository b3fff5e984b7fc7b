"""The engines that generate tokens, and what they need of a model and of GPUs."""
