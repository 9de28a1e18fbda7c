"""Send a judge's questions as batches, and put the replies in the cache when they come."""

from collections.abc import Iterable, Iterator

from evaltui.judge.asking import Asker, Question
from evaltui.llm import batch as api
from evaltui.llm.calls import CHAT, EMBEDDINGS, Reply, Request
from evaltui.llm.cost import BudgetReached, worst_case
from evaltui.store import judging

_SAVE_EVERY = 500


async def submit(asker: Asker, questions: Iterable[Question]) -> tuple[list[api.Status], bool]:
    """The new batches, and whether the budget left questions out."""
    open_questions = _unasked(asker, questions)
    over_budget = False

    def requests() -> Iterator[tuple[str, Request]]:
        nonlocal over_budget
        price = asker.meter.price and asker.meter.price.in_batch()
        for key, question in open_questions:
            try:
                asker.meter.commit(worst_case(question.request, price) if price else 0.0)
            except BudgetReached:
                over_budget = True
                return
            asker.waiting.add(key)
            yield key, question.request

    first = next(open_questions, None)
    if first is None:
        return [], False
    # One live call shows in a second, not in a day, whether the server takes this form of request.
    try:
        await asker.ask(first[1])
    except BudgetReached:
        return [], True
    submitted = []
    async for batch_id, keys in api.submit(asker.client, requests()):
        batch = judging.OpenBatch(batch_id, first[1].request.route, keys)
        judging.add_batch(asker.ws.db, asker.server, asker.settings.model, batch)
        submitted.append(api.Status(batch_id, "submitted", 0, len(keys)))
    return submitted, over_budget


def _unasked(asker: Asker, questions: Iterable[Question]) -> Iterator[tuple[str, Question]]:
    for question in questions:
        key = asker.key(question)
        if not (key in asker.waiting or asker.cached(question, key) or asker.too_long(question)):
            yield key, question


async def collect(asker: Asker, batch: judging.OpenBatch, cancel: bool = False) -> api.Status:
    """A finished batch leaves a reply for each of its requests, if only to say why it has none."""
    status = await api.status(asker.client, batch.id, cancel)
    if not status.finished:
        return status
    db, price = asker.ws.db, asker.meter.price and asker.meter.price.in_batch()
    missing = set(batch.keys)
    replies = []
    route = CHAT if batch.route == CHAT else EMBEDDINGS
    async for key, reply in api.results(asker.client, status, route):
        if key in missing:
            missing.remove(key)
            asker.meter.spent.add(None, reply, price)
            replies.append((key, reply))
        if len(replies) >= _SAVE_EVERY:
            judging.save_replies(db, replies)
            replies = []
    unanswered = Reply(error=f"no reply from the batch: {status.problem or status.state}")
    judging.save_replies(db, replies + [(key, unanswered) for key in missing])
    judging.close_batch(db, asker.server, batch.id)
    asker.tried.update(batch.keys)
    return status
