"""Has each stage and service ask the test's `Gate` whether to go on, where a crash would hurt most.

Python runs this as it starts, since the fault suite puts this folder first on PYTHONPATH.
"""

import os
import runpy
import sys
from functools import wraps
from pathlib import Path


def pause(subject, step):
    from http.client import HTTPConnection

    gate = HTTPConnection(os.environ["FAULTS_GATE"])
    gate.request("GET", f"/{subject}/{step}")
    gate.getresponse().read()


def hold_stage(uri):
    from paddock.contracts.reports import OUTCOME
    from paddock.stages.progress import ProgressWriter
    from paddock.store import Store, multipart
    from paddock.store.folder import FolderStore

    subject, step = uri.split("/")[-2:]
    stores_files, save = step in ("quantize", "upload"), Store.save

    def then_pause(function):
        @wraps(function)
        def paused(*arguments, **options):
            result = function(*arguments, **options)
            pause(subject, step)
            return result

        return paused

    def pause_and_save(store, key, document, **options):
        if key == OUTCOME:
            pause(subject, step)
        save(store, key, document, **options)

    def pause_and_report(writer, note, done=None, total=None):
        report(writer, note, done, total)
        if (done or note.startswith("removing")) and not stores_files:
            pause(subject, step)

    report = ProgressWriter.__call__
    Store.save, ProgressWriter.__call__ = pause_and_save, pause_and_report
    if stores_files:  # With one file stored, or with a file's parts sent and the upload not completed.
        FolderStore.put, multipart._send_all = then_pause(FolderStore.put), then_pause(multipart._send_all)


def hold_service(arguments):
    from paddock.contracts.service import SPEC_VARIABLE, ServiceSpec

    packed = os.environ.get(SPEC_VARIABLE)
    pause(ServiceSpec.unpack(packed).name if packed else Path(arguments[0]).parent.name, "service")


if (usual := Path(__file__).parents[2] / "site/sitecustomize.py").exists():
    runpy.run_path(usual)
match sys.orig_argv[3:]:
    case ["-m", "paddock.stages", uri]:
        hold_stage(uri)
    case ["-m", "paddock.serving", *arguments]:
        hold_service(arguments)
