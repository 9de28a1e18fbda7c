"""What answers a golden case: a model behind an endpoint, or the user's program."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from msgspec.structs import replace

from evaltui.golden.run.prompt import PromptTemplate, answered
from evaltui.llm.calls import truncation
from evaltui.llm.cost import Price
from evaltui.llm.endpoint import Endpoint
from evaltui.model import Case, RunInfo

if TYPE_CHECKING:
    from evaltui.llm.client import Client


class Target(Protocol):
    def identity(self) -> list[Any]:
        """Equal for two targets only if an answer of one may resume a run of the other."""

    def info(self, redact: Callable[[str], str]) -> RunInfo: ...

    def preview(self, case: Case) -> dict[str, Any]:
        """What would be sent. Raises EvaltuiError if this case cannot be put."""

    async def answer(self, case: Case) -> Case: ...

    async def close(self) -> None: ...


class Model:
    def __init__(self, endpoint: Endpoint, prompt: PromptTemplate, price: Price | None) -> None:
        self.endpoint, self.prompt, self.price = endpoint, prompt, price
        self._version = prompt.version
        self._client: Client | None = None

    def identity(self) -> list[Any]:
        return [self.endpoint.shown, self.prompt]

    def info(self, redact: Callable[[str], str]) -> RunInfo:
        prompt = self.prompt
        tools = [tool["function"].get("name") for tool in prompt.tools]
        return RunInfo(
            format="evaltui run",
            model=prompt.model,
            prompt=prompt.text,
            prompt_version=self._version,
            max_tokens=prompt.token_limit,
            settings={"server": self.endpoint.shown, **prompt.settings}
            | ({"tools": tools} if tools else {}),
        )

    def preview(self, case: Case) -> dict[str, Any]:
        return self.prompt.request(case).body

    async def answer(self, case: Case) -> Case:
        if self._client is None:
            from evaltui.llm.client import Client

            self._client = Client(self.endpoint)
        request = self.prompt.request(case)
        reply = await self._client.call(request)
        reply.error = reply.error or truncation(request, reply)
        return replace(
            answered(case, reply),
            model=self.prompt.model,
            prompt_version=self._version,
            max_tokens=self.prompt.token_limit,
            cost=self.price.of_reply(reply) if self.price else None,
        )

    async def close(self) -> None:
        if self._client:
            await self._client.sdk.close()
            self._client = None
