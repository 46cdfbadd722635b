"""A reply that was looked at in advance is not read again, and still counts as used."""

import asyncio

from skilleval.cache.store import Store
from skilleval.core.calls import Message, Reply, Request, Usage
from skilleval.models.cached import Cached


def test_a_reply_that_an_earlier_run_peeked_at_is_listed_for_the_run_that_uses_it(tmp_path):
    store = Store(tmp_path)
    store.set("the-key", Reply("yes", "stop", Usage(), created=0))
    cached = Cached(None, store, lambda request: "the-key", lambda reply: reply, may_truncate=False)
    request = Request((Message("user", "Well?"),), temperature=0, seed=0)
    cached.peek(request)
    store.take_used()

    assert asyncio.run(cached.complete(request)).text == "yes"
    assert store.take_used() == ["the-key"]
