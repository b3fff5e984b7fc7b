"""`python -m paddock.serving SPEC --port N`: run one service."""

import argparse
import logging
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn

from paddock.serving.app import create_app
from paddock.serving.spec import EXIT_UNUSABLE_MODEL, ServiceSpec
from paddock.store.folder import path_of
from quantizer.errors import UnusableModel

if TYPE_CHECKING:
    from paddock.serving.front import ChatFront

log = logging.getLogger("paddock.serving")


def load_front(spec: ServiceSpec) -> "ChatFront":
    # Imported here so that the port is open, and says "not ready", while torch loads.
    from paddock.serving.engine import TransformersEngine
    from paddock.serving.front import ChatFront
    from paddock.serving.prompts import Prompter, load_tokenizer
    from paddock.serving.reward import ClassifierReward

    folder, params = path_of(spec.model_uri), spec.generation_params
    tokenizer = load_tokenizer(folder)
    return ChatFront(
        Prompter(tokenizer, spec.formatter, params.max_input_tokens),
        TransformersEngine(folder, tokenizer, spec.end_tokens),
        params,
        ClassifierReward(path_of(spec.reward_uri), spec.reward_formatter) if spec.reward_uri else None,
    )


def main() -> None:
    started = time.monotonic()
    parser = argparse.ArgumentParser(prog="python -m paddock.serving")
    parser.add_argument("spec", type=Path)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8080)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")

    def loaded(front: "Future[ChatFront]") -> None:
        if (error := front.exception()) is None:
            log.info("Ready after %.1f s", time.monotonic() - started)
            return
        unusable = isinstance(error, UnusableModel)
        log.error("Loading failed: %s", error, exc_info=None if unusable else error)
        os._exit(EXIT_UNUSABLE_MODEL if unusable else 1)  # This is not the main thread.

    spec = ServiceSpec.model_validate_json(arguments.spec.read_bytes())
    log.info("Loading %s", spec.name)
    worker = ThreadPoolExecutor(1)
    front = worker.submit(load_front, spec)
    front.add_done_callback(loaded)
    app = create_app(spec.name, front, worker)
    uvicorn.run(
        app, host=arguments.host, port=arguments.port, log_level="warning", timeout_graceful_shutdown=2
    )


if __name__ == "__main__":
    main()
