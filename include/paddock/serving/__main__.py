"""`python -m paddock.serving SPEC --port N`: run one service. In a pod, the spec is in the environment."""

import argparse
import logging
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn

from paddock.contracts.service import EXIT_UNUSABLE_MODEL, SPEC_VARIABLE, ServiceSpec
from paddock.serving.engines.vllm import VllmEngine
from paddock.serving.http.admission import Limits
from paddock.serving.http.app import create_app
from paddock.serving.http.browsers import with_host_check
from paddock.store.folder import path_of
from paddock.submission.formatter import CHAT_TEMPLATE
from quantizer.errors import UnusableModel

if TYPE_CHECKING:
    from paddock.serving.front.chat import ChatFront

VLLM_CHATS_AT_ONCE = 64
VLLM_BACKGROUND_AT_ONCE = 16
VLLM_SECONDS = 300

log = logging.getLogger("paddock.serving")


def load_front(spec: ServiceSpec, vllm_url: str | None = None) -> "ChatFront":
    # Imported here so that the port is open, and says "not ready", while torch loads.
    from paddock.serving.engines.local import TransformersEngine
    from paddock.serving.front.chat import ChatFront
    from paddock.serving.front.chat_template import Apply, ChatTemplate
    from paddock.serving.front.confinement import Confined
    from paddock.serving.front.drawing import Engine
    from paddock.serving.front.prompts import Prompter, apply_chat_template
    from paddock.serving.front.reward import open_reward
    from quantizer.tokenizer import load_tokenizer

    folder, params = path_of(spec.model_uri), spec.generation_params
    own, is_first_edition = load_tokenizer(folder), spec.edition == 1
    apply: Apply = partial(apply_chat_template, own)
    if spec.formatter == CHAT_TEMPLATE:  # It forks, so it comes before the weights.
        apply = Confined(apply, timed_apart=True)
    tokenizer = load_tokenizer(folder)  # The engine's own: the prompter's is locked while it encodes.
    engine: Engine
    if vllm_url:
        engine = VllmEngine(vllm_url, tokenizer, spec.end_tokens, params.timeout(VLLM_SECONDS))
    else:
        engine = TransformersEngine(folder, tokenizer, spec.end_tokens, precision=spec.precision)
    template = ChatTemplate(apply, spec.chat_template_kwargs, may_lose_text=is_first_edition)
    prompter = Prompter(
        own, spec.formatter, params.max_input_tokens, system_prompt=spec.system_prompt, template=template
    )
    return ChatFront(
        prompter,
        engine,
        params,
        open_reward(spec),
        purpose=spec.purpose,
        separates_reasoning=not is_first_edition,
    )


def main() -> None:
    started = time.monotonic()
    parser = argparse.ArgumentParser(prog="python -m paddock.serving")
    parser.add_argument("spec", type=Path, nargs=None if SPEC_VARIABLE not in os.environ else "?")
    parser.add_argument("--vllm", metavar="URL", help="generate there, not in this process")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8080)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    logging.getLogger("httpx").setLevel(logging.WARNING)

    def loaded(front: "Future[ChatFront]") -> None:
        if (error := front.exception()) is None:
            log.info("Loaded after %.1f s", time.monotonic() - started)
            return
        unusable = isinstance(error, UnusableModel)
        log.error("Loading failed: %s", error, exc_info=None if unusable else error)
        os._exit(EXIT_UNUSABLE_MODEL if unusable else 1)  # This is not the main thread.

    if arguments.spec:
        spec = ServiceSpec.model_validate_json(arguments.spec.read_bytes())
    else:
        spec = ServiceSpec.unpack(os.environ[SPEC_VARIABLE])
    log.info("Loading %s", spec.name)
    limits = Limits(waiting=spec.max_waiting)
    if arguments.vllm:
        limits = Limits(VLLM_CHATS_AT_ONCE, spec.max_waiting, VLLM_BACKGROUND_AT_ONCE)
    worker = ThreadPoolExecutor(limits.threads)
    front = worker.submit(load_front, spec, arguments.vllm)
    front.add_done_callback(loaded)
    app = with_host_check(create_app(spec.name, front, worker, limits), arguments.host)
    uvicorn.run(
        app, host=arguments.host, port=arguments.port, log_level="warning", timeout_graceful_shutdown=2
    )


if __name__ == "__main__":
    main()
