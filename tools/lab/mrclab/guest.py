# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Run one guest to its end, and judge what its kernel said."""
import os
import re
import select
import shlex
import shutil
import socket
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from . import BUILD, ROOT, LabError, image, provision

KERNEL_ARGUMENTS = ("loglevel=5 oops=panic rcupdate.rcu_expedited=1 cryptomgr.notests "
                    "log_buf_len=4M dummy.numdummies=0 kunit.enable=1")
KERNEL_FAULT = re.compile(
    r"WARNING:|BUG:|Oops|UBSAN:|Call Trace:|Kernel panic|INFO: (task|rcu|trying)|ODEBUG:"
    r"|Out of memory|waiting for \S+ to become free|unreferenced object")
LOG_LINES = 200


@dataclass(frozen=True)
class Guest(ABC):
    kernel: str
    fabric: list[str]
    command: list[str]  # empty for a shell
    cpus: int
    memory: int
    boot: list[str]
    taps: list[str]
    timeout: int | None
    leak_check: bool
    share: Path | None
    log: Path | None

    @abstractmethod
    def accelerator(self) -> str:
        """What runs the guest's instructions: tcg, kvm or native."""

    @abstractmethod
    def started(self, kernel: Path, initramfs: Path,
                streams: list[int]) -> AbstractContextManager[None]:
        """Keep the guest running. It writes the files console and status beside the initramfs."""

    def arm64_root(self) -> Path | None:
        """The tree with its programs and libraries, if it cannot run the machine's."""
        return None

    def kernel_arguments(self) -> list[str]:
        return [*KERNEL_ARGUMENTS.split(), *self.boot,
                *([] if self.leak_check else ["kmemleak=off"])]

    def run(self) -> int:
        """Return the command's exit status, or raise LabError."""
        with tempfile.TemporaryDirectory(prefix="guest-", dir=BUILD) as name:
            work = Path(name)
            try:
                in_time = self._supervise(work)
            finally:
                if self.log and (work / "console").exists():
                    shutil.copy(work / "console", self.log)
            return self._verdict(work, in_time)

    def _settings(self, modules: Path) -> str:
        size = shutil.get_terminal_size()
        clock = re.search(r"cpu MHz.*", Path("/proc/cpuinfo").read_text())
        values = {
            "root": ROOT, "modules": modules, "workdir": Path.cwd(), "share": self.share or "",
            "kernel": self.kernel, "leak_check": "yes" if self.leak_check else "",
            "accelerator": self.accelerator(), "cpu_clock": clock[0] if clock else "",
            "fabric": shlex.join(self.fabric), "command": shlex.join(self.command),
            "arm64_root": self.arm64_root() or "",
            "term": os.environ.get("TERM", "dumb"), "rows": size.lines, "columns": size.columns,
        }
        return "".join(f"lab_{key}={shlex.quote(str(value))}\n" for key, value in values.items())

    def _supervise(self, work: Path) -> bool:
        """Boot, and pass the guest's two streams on. False means that time ran out."""
        kernel = provision(self.kernel)
        modules = image.make_modules(kernel, BUILD / "lab" / self.kernel, work)
        initramfs = image.make_initramfs(modules, self._settings(modules), work, self.arm64_root())
        streams: dict[socket.socket, BinaryIO] = {}
        far_ends = []
        for stream in (sys.stdout.buffer, sys.stderr.buffer):
            near, far = socket.socketpair()
            streams[near] = stream
            far_ends.append(far.detach())
        with self.started(kernel / "vmlinuz", initramfs, far_ends):
            for descriptor in far_ends:
                os.close(descriptor)
            return self._relay(streams)

    def _relay(self, streams: dict[socket.socket, BinaryIO]) -> bool:
        start = time.monotonic()
        while streams:
            if self.timeout and time.monotonic() - start > self.timeout:
                return False
            for source in select.select(list(streams), [], [], 1)[0]:
                if data := source.recv(1 << 16):
                    streams[source].write(data)
                    streams[source].flush()
                else:
                    del streams[source]
        return True

    def _verdict(self, work: Path, in_time: bool) -> int:
        if not (work / "console").exists():
            raise LabError("QEMU did not start")
        log = (work / "console").read_text(errors="replace").splitlines()
        status = (work / "status").read_text().strip()
        fault = next((n for n, line in enumerate(log) if KERNEL_FAULT.search(line)), None)
        if fault is not None:
            problem, excerpt = "the kernel reported a fault", log[max(fault - 5, 0):][:LOG_LINES]
        elif not in_time:
            problem, excerpt = f"timed out after {self.timeout} s", log[-LOG_LINES:]
        elif not status.isdecimal():
            problem, excerpt = status or "the guest stopped unexpectedly", log[-LOG_LINES:]
        else:
            return int(status)
        raise LabError("\n".join([f"{problem}; the kernel's log:", *excerpt, f"({problem})"]))
