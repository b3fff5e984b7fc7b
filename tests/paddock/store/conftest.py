from contextlib import suppress

import boto3
import pytest


@pytest.fixture
def s3(s3):
    """Deletes the bucket afterwards: each holds seven of SeaweedFS's volumes, and writes hang without any."""
    resource = boto3.Session().resource("s3")
    yield s3
    with suppress(resource.meta.client.exceptions.NoSuchBucket):
        resource.Bucket(s3).objects.delete()
        resource.Bucket(s3).delete()
