"""Stages: plain functions from a typed request to a typed result, behind one command.

A stage knows nothing of Airflow or the registry, and is idempotent. Its module is named after it and has a
`run(request, progress)`, whose annotation says which request it takes. Those are in `paddock.contracts`.
"""
