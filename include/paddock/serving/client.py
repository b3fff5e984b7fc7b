"""Call a service as its users do."""

import httpx
from pydantic import BaseModel, Field, ValidationError

from paddock.errors import Fault, Refusal
from paddock.serving.conversation import Conversation, Reply
from paddock.serving.spec import STATUS_UNUSABLE_MODEL


class NoReply(Exception):
    """The service did not answer, or answered with something that is not a reply."""

    def __init__(self, problem: str, fault: Fault = "platform") -> None:
        super().__init__(problem)
        self.fault = fault


class _Predictions(BaseModel):
    predictions: list[Reply] = Field(min_length=1, max_length=1)


class ServiceClient:
    def __init__(self, predict_url: str, timeout: float) -> None:
        self._url = predict_url
        self._timeout = timeout
        self._http = httpx.Client(timeout=timeout, trust_env=False)  # A proxy cannot reach a service.

    def __enter__(self) -> "ServiceClient":
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def reply(self, conversation: Conversation) -> Reply:
        try:
            response = self._http.post(self._url, json={"instances": [conversation.model_dump()]})
        except httpx.TimeoutException as error:
            raise NoReply(f"no reply within {self._timeout:g} s") from error
        except httpx.HTTPError as error:
            raise NoReply(f"no connection ({error})") from error
        if response.status_code in (httpx.codes.BAD_REQUEST, httpx.codes.REQUEST_ENTITY_TOO_LARGE):
            raise Refusal(f"the service refused the chat: {response.text[:300]}")
        if not response.is_success:
            problem = f"HTTP {response.status_code}: {response.text[:300]}"
            raise NoReply(
                problem, "submitter" if response.status_code == STATUS_UNUSABLE_MODEL else "platform"
            )
        try:
            return _Predictions.model_validate_json(response.content).predictions[0]
        except ValidationError as error:
            raise NoReply("a malformed reply") from error
