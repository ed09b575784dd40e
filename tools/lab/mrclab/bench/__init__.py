# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmarks. cli.py and the reports run outside a guest; the rest measures inside."""
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import LabError

Row = dict[str, Any]
NOT_DRAINED = "too slow to finish the messages in flight"


def shell(script: str) -> str:
    return subprocess.check_output(["bash", "-ec", script], text=True)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"gave up waiting for {what}")
        time.sleep(0.05)


def is_listening(server: int, port: int) -> bool:
    tables = "".join(Path(f"/proc/{server}/net/{name}").read_text() for name in ("tcp", "tcp6"))
    return bool(re.search(rf":{port:04X} \w+:0000 0A", tables))


def ipv4_gid(device: str) -> int:
    """The index of a device's IPv4 address, which ib_core enters in its own time."""
    def found() -> list[int]:
        gids = Path(f"/sys/class/infiniband/{device}/ports/1/gids")
        return [index for index in range(4) if ":ffff:0a" in (gids / str(index)).read_text()]

    wait_until(found, f"a GID of {device}")
    return found()[0]
