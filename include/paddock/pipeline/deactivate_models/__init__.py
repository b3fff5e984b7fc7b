"""The steps of `deactivate_models`, which retires models and starts their teardown."""
