# SPDX-License-Identifier: GPL-2.0
"""A capture on its way through the filters."""

from __future__ import annotations

from .errors import StateError
from .packets import Packet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._session import Session


class Replay:
    """Yields each packet once the filters have judged it and its events have been delivered."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __iter__(self) -> Replay:
        return self

    def __next__(self) -> Packet:
        session = self._session
        if not session.iterating:
            if session.started:
                raise StateError(
                    "this replay has gone on without its packets, since a map or an event "
                    "was asked for first; fill maps before replay(), or replay again"
                )
            session.iterating = session.showing = True
        while session.running:
            packet = session.advance()
            if session.inbox.events:
                session.inbox.deliver()
            if packet is not None:
                return packet
        raise StopIteration

    def finish(self) -> dict[str, int]:
        """Judges the rest at full speed. Returns `packets`, `dropped`, `changed` and `skipped`."""
        self._session.finish()
        if self._session.totals is None:
            raise StateError("this replay was stopped before the end of its capture")
        return self._session.totals
