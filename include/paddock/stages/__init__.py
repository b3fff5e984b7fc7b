"""Stages: plain functions from a typed request to a typed result, behind one command.

A stage knows nothing of Airflow or the registry, and is idempotent. Each module here is named for its
stage and has a `run(request, progress)`; `contracts` holds what goes in and what comes out.
"""
