"""Keys to S3 that another process renews, for work that lasts longer than an assumed role's keys do."""

import json
import os
from pathlib import Path

from botocore.credentials import CredentialProvider, Credentials, ReadOnlyCredentials


class RenewedKeys(CredentialProvider):
    """This provider gives the environment's keys until a file appears with newer ones.

    The file is a JSON object of the same AWS_… variables, and is read again for each request.
    """

    METHOD = "renewed"

    def __init__(self, file: Path) -> None:
        self._file = file

    def load(self) -> Credentials:
        return _Latest(self._file)


class _Latest(Credentials):
    def __init__(self, file: Path) -> None:
        self._file = file
        first = self.get_frozen_credentials()
        super().__init__(first.access_key or "", first.secret_key or "", first.token, RenewedKeys.METHOD)

    def get_frozen_credentials(self) -> ReadOnlyCredentials:
        keys = json.loads(self._file.read_bytes()) if self._file.exists() else os.environ
        return ReadOnlyCredentials(
            keys["AWS_ACCESS_KEY_ID"], keys["AWS_SECRET_ACCESS_KEY"], keys.get("AWS_SESSION_TOKEN")
        )
