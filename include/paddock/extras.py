"""Which extra brings each package that a plain install leaves out."""

from importlib.util import find_spec

# By the name that is imported, with the smallest extra that has it.
EXTRAS = {
    "airflow": "local",
    "compressed_tensors": "serving",
    "fastapi": "web",
    "fastapi_offline": "web",
    "kubernetes": "stages",
    "numba": "quantize",
    "prometheus_client": "serving",
    "psycopg": "cluster",
    "python_multipart": "web",
    "safetensors": "stages",
    "starlette": "web",
    "tokenizers": "stages",
    "torch": "stages",
    "transformers": "stages",
    "uvicorn": "web",
}


def absent(*packages: str) -> list[str]:
    return [package for package in packages if find_spec(package) is None]


def how_to_install(extra: str) -> str:
    return f'Install Paddock\'s `{extra}` extra: pip install "paddock[{extra}]"'
