"""Values that arrive together are stored together, and each caller learns its own outcome."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from skilleval.cache.group_commit import GroupCommit
from skilleval.cache.store import CacheFailed, Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def add_together(store, *entries):
    async def add():
        group = GroupCommit(store)
        adding = [group.add(key, value) for key, value in entries]
        return await asyncio.gather(*adding, return_exceptions=True)

    return asyncio.run(add())


def refuse(store, key):
    """Make the database fail on one key, as it would when the disk fills up there."""
    with closing(sqlite3.connect(store.folder / "cache.db")) as database:
        database.execute(
            f"CREATE TRIGGER full BEFORE INSERT ON Cache WHEN NEW.key LIKE '%{key}' "
            "BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END"
        )


def test_a_key_keeps_the_value_that_another_process_stored_first(store):
    Store(store.folder).set("b", "theirs")
    assert add_together(store, ("a", "ours"), ("b", "ours"), ("c", "ours")) == [True, False, True]
    assert [store.get(key, str) for key in "abc"] == ["ours", "theirs", "ours"]


def test_another_process_sees_a_value_as_soon_as_the_caller_goes_on(store):
    async def add_and_look():
        await GroupCommit(store).add("a", "paid for")
        return Store(store.folder).get("a", str)

    assert asyncio.run(add_and_look()) == "paid for"


def test_the_value_of_a_cancelled_caller_is_stored_and_holds_up_no_other(store):
    async def cancel_the_first():
        group = GroupCommit(store)
        first = asyncio.create_task(group.add("a", "paid for"))
        second = asyncio.create_task(group.add("b", "paid for"))
        await asyncio.sleep(0)
        first.cancel()
        await asyncio.wait_for(second, 10)
        return first

    assert asyncio.run(cancel_the_first()).cancelled()
    assert store.get("a", str) == "paid for"


def test_every_caller_learns_of_a_failure(store):
    refuse(store, "b")
    outcomes = add_together(store, ("a", "x"), ("b", "x"), ("c", "x"))
    assert [type(outcome) for outcome in outcomes] == [CacheFailed] * 3


def test_a_full_disk_s_message_says_how_to_get_the_replies_back(store):
    refuse(store, "a")
    (failure,) = add_together(store, ("a", "x"))
    assert "`skilleval cache import latest` then adds the replies" in str(failure)


def test_a_run_lists_no_key_that_a_failure_took_back(store):
    refuse(store, "b")
    add_together(store, ("a", "x"), ("b", "x"))
    assert store.take_used() == []
