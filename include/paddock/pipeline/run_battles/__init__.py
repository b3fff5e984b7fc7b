"""The steps of `run_battles`, which has deployed models battle before a judge."""
