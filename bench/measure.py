"""Runs programs in a cleared environment, and measures their time and memory."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

PEERS = Path(__file__).parent.parent / "target/bench"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
FORKED_WITHOUT_EXEC = 0x40

Table = Iterator[Sequence[str]]


@dataclass
class Result:
    output: str
    seconds: float
    megabytes: float


@dataclass
class Program:
    args: Sequence[str | Path]
    folder: Path
    """Its working folder and its home."""
    env: dict[str, str] = field(default_factory=dict)

    def run(self, sample_every: float | None = None, exit_code: int = 0) -> Result:
        """Sampling takes processor time, so memory is measured only when it is asked for."""
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
            began = time.perf_counter()
            process = self._start(out.fileno(), errors.fileno())
            with peak_memory(process.pid, sample_every) as peak:
                process.wait()
                seconds = time.perf_counter() - began
            out.seek(0)
            errors.seek(0)
            assert process.returncode == exit_code, (self.args, errors.read(), out.read(4000))
            return Result(out.read(), seconds, peak.megabytes)

    @contextmanager
    def running(self) -> Iterator[int]:
        """Yields a server's process id, and ends it as a crash would, with no time to tidy up."""
        with tempfile.TemporaryFile("w+") as log:
            process = self._start(log.fileno(), log.fileno())
            try:
                yield process.pid
            except Exception as error:
                log.seek(0)
                error.add_note(f"{self.args[0]} said: {log.read()[-4000:]}")
                raise
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def _start(self, out: int, errors: int) -> subprocess.Popen[bytes]:
        env = {"PATH": SYSTEM_PATH, "HOME": str(self.folder), "LANG": "C.UTF-8"} | self.env
        return subprocess.Popen(
            self.args,
            cwd=self.folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=errors,
            process_group=0,
        )


@dataclass
class Peak:
    megabytes: float = 0


@contextmanager
def peak_memory(pid: int, sample_every: float | None) -> Iterator[Peak]:
    peak, done = Peak(), threading.Event()

    def sample() -> None:
        while not done.wait(sample_every):
            peak.megabytes = max(peak.megabytes, _tree_bytes(pid) / 1e6)

    with ThreadPoolExecutor() as pool:
        sampler = pool.submit(sample)
        try:
            yield peak
        finally:
            done.set()
            sampler.result()


def _tree_bytes(pid: int) -> int:
    """Proportional set size of a process and its descendants, so a shared page counts once."""
    total, process = 0, Path(f"/proc/{pid}")
    with suppress(FileNotFoundError, ProcessLookupError):
        flags = int((process / "stat").read_text().rpartition(")")[2].split()[6])
        # Between vfork and exec, a child reports its parent's memory as its own.
        if not flags & FORKED_WITHOUT_EXEC:
            sizes = (process / "smaps_rollup").read_text().partition("\nPss:")[2]
            total += int(sizes.split()[0]) * 1024 if sizes else 0
        for children in process.glob("task/*/children"):
            total += sum(_tree_bytes(int(child)) for child in children.read_text().split())
    return total
