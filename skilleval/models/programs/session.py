"""Carry out an agent program's session, turn by turn, and return it as one reply.

This stands between the cache and the budget. The cache so holds only whole sessions, since none
could be continued from there, and each turn is paid for and throttled by itself. Between two turns
nothing is in flight, so the simulated user's call never waits for the agent's.
"""

from skilleval.core.calls import EarlierTurn, Message, Reply, Request, Trace, total_usage
from skilleval.core.protocols import Model
from skilleval.core.records import replace
from skilleval.models.programs.model import ProgramModel


class WholeSessions:
    def __init__(self, turns: Model, program: ProgramModel) -> None:
        """`turns` is the program within its wrappers."""
        self._turns = turns
        self._program = program

    async def complete(self, request: Request) -> Reply:
        session = request.session
        if session is None:
            return await self._turns.complete(request)
        usages = []
        earlier: list[EarlierTurn] = []
        async with self._program.open_session(request, session):
            while True:
                reply = await self._turns.complete(request)
                usages.append(reply.usage)
                trace = replace(reply.trace or Trace(), earlier_turns=tuple(earlier))
                reply = replace(reply, usage=total_usage(usages), trace=trace)
                message = await session.next_message(reply)
                if message is None:
                    return replace(reply, trace=session.with_notes(trace))
                earlier.append(EarlierTurn(reply.text, len(trace.actions), trace.changes, message))
                said = (Message("assistant", reply.text), Message("user", message))
                request = replace(request, messages=(*request.messages, *said))
