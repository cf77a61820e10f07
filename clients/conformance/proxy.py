"""The network between a worker and PostgreSQL, which can fail, and counts round trips."""

import contextlib
import re
import socket
import threading
from dataclasses import dataclass

# The notice that schema.sql raises for a handler's write.
EFFECT = re.compile(rb"effect of job <(\d+)>")


@dataclass
class Link:
    """One connection."""

    worker: socket.socket
    server: socket.socket
    is_answered: bool = True
    only_listens: bool = False
    is_silent: bool = False

    def cut(self) -> None:
        for end in (self.worker, self.server):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy:
    def __init__(self, host: str, port: int) -> None:
        self.is_down = False
        self.refusals = 0
        # For each job, the round trips from its write to the next job's, that write excluded.
        self.trips_after: dict[int, int] = {}
        self._trips = 0
        self._last_job: int | None = None
        self._target = (host, port)
        self._links: list[Link] = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Ends every connection that is open."""
        # All fall silent first, or the worker could use one after it has lost another.
        links = [self._links.pop(0) for _ in range(len(self._links))]
        for link in links:
            link.is_silent = True
        for link in links:
            link.cut()

    def _accept(self) -> None:
        while True:
            worker, _ = self._listener.accept()
            link = Link(worker, socket.create_connection(self._target))
            self._links.append(link)
            if self.is_down:
                self.refusals += 1
                link.cut()
            for source, sink in ((link.worker, link.server), (link.server, link.worker)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._relay, args=(link, source, sink), daemon=True).start()

    def _relay(self, link: Link, source: socket.socket, sink: socket.socket) -> None:
        observe = self._count_request if source is link.worker else self._count_answer
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and not link.is_silent:
                observe(link, data)
                sink.sendall(data)
        link.cut()

    def _count_request(self, link: Link, data: bytes) -> None:
        link.only_listens |= b"listen " in data.lower()
        if link.is_answered and not link.only_listens:
            self._trips += 1
        link.is_answered = False

    def _count_answer(self, link: Link, data: bytes) -> None:
        link.is_answered = True
        if effect := EFFECT.search(data):
            if self._last_job is not None:
                self.trips_after[self._last_job] = self._trips - 1
            self._last_job, self._trips = int(effect[1]), 0
