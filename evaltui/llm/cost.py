"""Prices, what a job has spent, and the budget that stops it."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from evaltui.config import FILE_NAME, Config, ConfigSection
from evaltui.errors import EvaltuiError
from evaltui.llm.calls import Reply, Request
from evaltui.text.tokens import estimate_tokens

_Dollars = Annotated[float, Meta(ge=0, le=1e9)]
_SNAPSHOT = re.compile(r"-\d{4}-?\d{2}-?\d{2}$")
# Input tokens are estimated, so the budget holds back more than the estimate.
_MARGIN = 1.5
_CACHE_WRITE = 1.25  # times the price of input, where no price is given


class Price(ConfigSection):
    """Dollars for a million tokens: `[prices."MODEL"]`. None are built in, as they go stale."""

    input: _Dollars
    output: _Dollars = 0.0
    cached_input: _Dollars | None = None
    cache_write: _Dollars | None = None
    batch: Annotated[float, Meta(ge=0, le=1)] = 0.5  # the share of the price that a batch costs

    def of(self, input_tokens: float, output_tokens: float, cache: Reply | None = None) -> float:
        """`cache` says how many of the input tokens were read from the cache, or written to it."""
        read = min(cache.cached_tokens, input_tokens) if cache else 0
        written = cache.cache_write_tokens if cache else 0
        to_read = self.input if self.cached_input is None else self.cached_input
        to_write = self.input * _CACHE_WRITE if self.cache_write is None else self.cache_write
        fresh = max(0, input_tokens - read - written) * self.input
        return (fresh + read * to_read + written * to_write + output_tokens * self.output) / 1e6

    def of_reply(self, reply: Reply) -> float | None:
        """None where the server did not say what it used."""
        if reply.input_tokens is None:
            return None
        return self.of(reply.input_tokens, reply.output_tokens or 0, reply)

    def worst_case(self, request: Request) -> float:
        return self.of(request.input_tokens * _MARGIN, request.body.get("max_tokens", 0))


def price_of(config: Config, model: str) -> Price | None:
    """A dated snapshot costs what its model does, unless it has a price of its own."""
    for name, table in config.section("prices", dict[str, dict[str, object]]).items():
        for rest in (key for key, value in table.items() if isinstance(value, dict)):
            raise EvaltuiError(
                f'{FILE_NAME}: a name with a dot needs quotes, as in [prices."{name}.{rest}"].'
            )
    prices = config.section("prices", dict[str, Price])
    return prices.get(model) or prices.get(_SNAPSHOT.sub("", model))


class BudgetReached(Exception):
    """The next call might cost more than is left."""


@dataclass
class Spent:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # None where no price is known

    def add(self, request: Request | None, reply: Reply, price: Price | None) -> float:
        """Count one call, by estimate where the server gave no figures. Returns its cost."""
        used, made = reply.input_tokens, reply.output_tokens
        if request and not reply.error:
            used = request.input_tokens if used is None else used
            made = estimate_tokens(reply.text) if made is None else made
        self.calls += 1
        self.input_tokens += used or 0
        self.output_tokens += made or 0
        if price is None:
            return 0.0
        cost = price.of(used or 0, made or 0, reply)
        self.cost = (self.cost or 0.0) + cost
        return cost


class Meter:
    """Counts what calls cost. Under a budget, a call starts only if its worst case still fits."""

    def __init__(self, model: str, price: Price | None, budget: float | None = None) -> None:
        if budget is not None and price is None:
            raise EvaltuiError(
                f'A budget needs a price. Add [prices."{model}"] to {FILE_NAME}, with `input` and '
                "`output` in dollars for a million tokens."
            )
        self.price = price
        self.batch_price = price and Price(price.input * price.batch, price.output * price.batch)
        self.spent = Spent()
        self._left = budget
        self._held: list[float] = []
        self._surprise = 1.0  # the most that a call has cost, as a multiple of its worst case
        self._settled = asyncio.Condition()

    async def charge(self, request: Request, call: Callable[[Request], Awaitable[Reply]]) -> Reply:
        if self._left is None or self.price is None:
            reply = await call(request)
            self.spent.add(request, reply, self.price)
            return reply
        worst = self.price.worst_case(request)
        async with self._settled:
            # The first call goes alone, to show how this server counts.
            await self._settled.wait_for(
                lambda: not self._held or (self.spent.calls and self._fits(worst))
            )
            if not self._fits(worst):
                raise BudgetReached
            self._held.append(worst)
        try:
            reply = await call(request)
            cost = self.spent.add(request, reply, self.price)
            self._left -= cost
            self._surprise = max(self._surprise, cost / worst if worst else 1.0)
            return reply
        finally:
            self._held.remove(worst)
            async with self._settled:
                self._settled.notify_all()

    def commit(self, request: Request) -> bool:
        """Set money aside for a batch request, whose cost is known only a day later, if it fits."""
        if self._left is not None and self.batch_price:
            worst = self.batch_price.worst_case(request)
            if not self._fits(worst):
                return False
            self._left -= worst
        return True

    def _fits(self, worst: float) -> bool:
        return self._left is None or (sum(self._held) + worst) * self._surprise <= self._left
