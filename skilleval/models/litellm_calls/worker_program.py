"""The program of a worker process, which makes the calls that skilleval sends to it."""

import asyncio
import gc
import os
import socket

from skilleval.models.litellm_calls.channel import Call, Cancel, Channel, Ended, Ready
from skilleval.models.litellm_calls.library import call_litellm, litellm
from skilleval.models.refusals import Refusal


async def serve(connected: socket.socket) -> None:
    """Make the calls that skilleval sends, until it is gone. An unforeseen error ends them all."""
    channel = await Channel.over(connected)
    running: dict[int, asyncio.Task[None]] = {}

    async def answer(call: Call) -> None:
        try:
            channel.send(Ended(call.number, await call_litellm(call.arguments)))
        except Refusal as refusal:
            channel.send(Ended(call.number, refusal))
        running.pop(call.number, None)

    channel.send(Ready())
    async with asyncio.TaskGroup() as group:
        while message := await channel.receive():
            if isinstance(message, Call):
                running[message.number] = group.create_task(answer(message))
            elif isinstance(message, Cancel) and message.number in running:
                running.pop(message.number).cancel()
        for task in running.values():
            task.cancel()


def main(descriptor: int) -> None:
    """Serve on the socket that this process has inherited."""
    # The import makes many objects that are never freed, so searching them would be wasted.
    gc.disable()
    litellm()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    connected = socket.socket(fileno=descriptor)
    try:
        asyncio.new_event_loop().run_until_complete(serve(connected))
    finally:
        # litellm's own tasks and threads can hang an orderly exit.
        os._exit(0)
