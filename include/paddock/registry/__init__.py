"""The registry: the database of submissions and what became of them.

It is the source of truth, not Airflow's run states. Functions here take the session of one
`Registry.transaction()`, so that a caller can combine several in one transaction.
"""
