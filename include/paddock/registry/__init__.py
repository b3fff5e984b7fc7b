"""The registry: what was submitted and what became of it. It decides; Airflow's run states do not.

Functions here take the session of one `Registry.transaction()`, so that callers can join several in one.
"""
