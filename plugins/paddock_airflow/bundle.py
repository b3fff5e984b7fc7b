"""A DAG bundle of Paddock's DAGs, wherever it is installed."""

from pathlib import Path
from typing import Any

from airflow.dag_processing.bundles.local import LocalDagBundle


class PaddockBundle(LocalDagBundle):
    def __init__(self, **kwargs: Any) -> None:
        package = Path(__file__).parent
        in_wheel, in_checkout = package / "dags", package.parents[1] / "dags"
        super().__init__(path=str(in_wheel if in_wheel.is_dir() else in_checkout), **kwargs)
