"""The installed `paddock` command, run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path


class Command:
    scripts = Path(sys.executable).parent

    def __init__(self, **environment):
        self.environment = os.environ | {name: str(value) for name, value in environment.items()}

    def program(self):
        return [self.scripts / "paddock"]

    def installed_in(self, scripts):
        """Another venv's, which cannot see the checkout."""
        self.scripts = scripts
        self.environment.pop("PYTHONPATH", None)
        return self

    def run(self, *arguments, code=0, stdin=""):
        command = [*self.program(), *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, input=stdin, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)
