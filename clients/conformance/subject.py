"""The worker that is being tested, as a process."""

import os
import subprocess
import threading
from pathlib import Path


class Subject:
    def __init__(self, command: list[str], settings: dict[str, object], log: Path) -> None:
        self.lines: list[list[str]] = []
        variables = {f"SUBJECT_{name.upper()}": str(value) for name, value in settings.items()}
        with log.open("ab") as stderr:
            self.process = subprocess.Popen(
                command,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
            )
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self.lines.append(line.split())

    def attempts_at(self, n: int) -> list[int]:
        """The attempt with which the handler was called, for each call on this job."""
        return [int(line[2]) for line in self.lines if line[:2] == ["start", str(n)]]

    def has_stopped(self, n: int) -> bool:
        return ["stopped", str(n)] in self.lines

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
