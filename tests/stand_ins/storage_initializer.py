"""A stand-in for KServe's downloader: `URI FOLDER [URI FOLDER ...]`. Like it, it matches a prefix as text."""

import sys
from pathlib import Path

import boto3

for uri, folder in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    name, _, prefix = uri.removeprefix("s3://").partition("/")
    bucket = boto3.resource("s3").Bucket(name)
    keys = [each.key for each in bucket.objects.filter(Prefix=prefix)]
    if not keys:
        sys.exit(f"No model found in {prefix}")
    for key in keys:
        file = Path(folder, key.removeprefix(prefix).lstrip("/"))
        file.parent.mkdir(parents=True, exist_ok=True)
        bucket.download_file(key, str(file))
    print(f"Copied {len(keys)} files from {uri}")
