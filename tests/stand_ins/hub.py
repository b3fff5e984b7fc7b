"""A stand-in for the Hugging Face Hub, for what the real one cannot show a test: gated and private repos."""

import hashlib
import json
import re
from collections import Counter

TOKEN = "hf_StandInTokenOfTheConnection"
COMMIT = "c0ffee" + "0" * 34


class Hub:
    """Serves one folder as team/open, team/gated and team/private, and counts the bytes it sends."""

    def __init__(self, folder, others=None):
        self.folder = folder
        self.others = others or {}  # More public repos, by name in lower case.
        self.sent = Counter()

    def __call__(self, request):
        info = re.fullmatch(r"/api/models/(team/[\w-]+)(?:/revision/(.+))?", request.path.lower())
        download = re.fullmatch(r"/(team/[\w-]+)/resolve/\w+/(.+)", request.path)
        repo = (info or download or [None, None])[1]
        allowed = request.headers.get("Authorization") == f"Bearer {TOKEN}"
        folder = self.others.get(repo, self.folder)
        if repo not in ("team/open", "team/gated", "team/private", *self.others) or (
            repo == "team/private" and not allowed
        ):
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        if info and info[2] not in (None, "main", COMMIT):
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if info:
            siblings = [{"rfilename": str(file.relative_to(folder))} for file in folder.rglob("*.*")]
            return 200, {}, json.dumps({"id": repo, "sha": COMMIT, "siblings": siblings}).encode()
        if repo == "team/gated" and not allowed:
            return 401, {"X-Error-Code": "GatedRepo"}, b""

        status, body = 200, (folder / download[2]).read_bytes()
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", "")):
            status, body = 206, body[int(span[1]) : int(span[2]) + 1]
        if request.command == "GET":
            self.sent[download[2]] += len(body)
        return status, headers, body
