"""The steps of Paddock's DAGs: a module for each DAG, named after it, over the shared parts in `core`."""
