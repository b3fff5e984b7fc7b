"""The steps of `submit_model`, which takes a submission from its repo to a live service."""
