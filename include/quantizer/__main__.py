"""`python -m quantizer`: the quantizer on its own, printing its report as JSON."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from quantizer.convert import quantize
from quantizer.errors import HubUnavailable, S3Error, Unfaithful, UnusableModel
from quantizer.schemes import SchemeName


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m quantizer", description="Quantize a model's weights.")
    parser.add_argument("model", help="a Hugging Face repo, a folder or an s3:// prefix")
    parser.add_argument("out", type=Path, help="a new or empty folder")
    parser.add_argument("--scheme", choices=get_args(SchemeName), default="fp8")
    parser.add_argument("--revision", help="a branch, tag or commit of the repo")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--verify", action="store_true", help="compare the result with the original")
    try:
        report = quantize(**vars(parser.parse_args()))
    except (UnusableModel, Unfaithful, HubUnavailable, S3Error, OSError) as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, UnusableModel) else 1
    print(json.dumps(asdict(report), indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main())
