# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One run of a load on a contender: its two commands, and the figures in their output."""
import itertools
import json
import os
import re
import select
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from .. import BUILD, LabError
from . import Row, ipv4_gid, wait_until
from .contenders import Contender

# A new one for each run, since a server that was killed may be slow to free its own.
PORTS = itertools.count(18515)
# The client's command and the server's.
Commands = tuple[list[str], list[str]]


@dataclass(frozen=True)
class Stream:
    """mrcperf's unverified stream, or iperf3 for TCP. Both sleep while the kernel works."""
    size: int
    depth: int
    op: str = "write"
    qps: int = 1
    seconds: float = 0.4
    # Whether to run once before the run that counts, on the same QPs.
    warm_up: bool = False
    # A contender that takes longer than this to set up, run and drain has failed.
    patience: float = 20

    def commands(self, contender: Contender, port: int) -> Commands:
        if contender.driver == "tcp":
            # It takes only whole seconds.
            return (["iperf3", "-p", str(port), "-c", contender.address(1), "-J", "-t", "1",
                     "-l", str(self.size)],
                    ["ip", "netns", "exec", "tcp", "iperf3", "-p", str(port), "-s", "-1"])

        iwarp_port = next(PORTS)

        def mrcperf(end: int, role: str) -> list[str]:
            device = f"{contender.driver}{end}"
            command = ["mrcperf", role, "-p", str(port), "-d", device, "--quiet", "--json"]
            if contender.driver != "siw":
                return [*command, "-x", str(ipv4_gid(device))]
            return ["env", f"LD_PRELOAD={BUILD}/tests/libiwarp_connect.so",
                    f"IWARP_ADDRESS={contender.address(end)}", f"IWARP_PORT={iwarp_port}", *command]

        sizes = f"{self.size},{self.size}" if self.warm_up else str(self.size)
        # The QP timeout is perftest's, 67 ms. mrcperf's own would slow rxe down under loss.
        return ([*mrcperf(0, "client"), "127.0.0.1", "--no-verify", "--qp", contender.qp_type,
                 "--op", self.op, "--timeout", "14", "--size", sizes, "--depth", str(self.depth),
                 "--qps", str(self.qps), "--seconds", str(self.seconds)], mrcperf(1, "server"))

    def figures(self, output: str) -> Row:
        report = json.loads(output)
        if "end" in report:
            return {"gbps": report["end"]["sum_received"]["bits_per_second"] / 1e9}
        result = report["results"][-1]
        return {"gbps": result["bits_per_second"] / 1e9, "path_mtu": report["connection"]["mtu"],
                "per_second": result["messages_per_second"]}


@dataclass(frozen=True)
class Perftest:
    """It polls, so it needs a CPU to itself."""
    command: str
    patience: float = 120

    def commands(self, contender: Contender, port: int) -> Commands:
        client, server = (["env", f"MRC_QP_TYPE={contender.qp_type}", *self.command.split(), "-F",
                           "-p", str(port), "-d", f"{contender.driver}{end}"] for end in (0, 1))
        if contender.driver == "siw":
            return [*client, "-R", contender.address(1)], [*server, "-R"]
        return ([*client, "-x", str(ipv4_gid(client[-1])), "127.0.0.1"],
                [*server, "-x", str(ipv4_gid(server[-1]))])

    def figures(self, output: str) -> Row:
        line, = re.findall(r"^ *\d+ +\d+ +[\d.]+\s.*", output, re.MULTILINE)
        _size, iterations, *rest = map(float, line.split())
        if "t_typical" in output:
            return {"median_us": rest[2], "p99_us": rest[5]}
        return {"messages": iterations}


Load = Stream | Perftest


def is_listening(server: int, port: int) -> bool:
    tables = "".join(Path(f"/proc/{server}/net/{name}").read_text() for name in ("tcp", "tcp6"))
    return bool(re.search(rf":{port:04X} \w+:0000 0A", tables))


@contextmanager
def started(command: list[str], output: IO[str]) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, stdout=output) as process:
        try:
            yield process
        finally:
            process.kill()


def finishes(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    """Popen.wait() polls when it has a time limit, which would take the one CPU from the load."""
    with open(os.pidfd_open(process.pid), "rb", buffering=0) as ended:
        return bool(select.select([ended], [], [], seconds)[0])


def run(load: Load, contender: Contender,
        watch: Callable[[Contender], Row] | None) -> Row | None:
    """The load's figures, or else what WATCH saw of it. None means that the run failed."""
    port = next(PORTS)
    client, server = load.commands(contender, port)
    with TemporaryFile("w+") as output, open(os.devnull, "w") as nowhere:
        try:
            with started(server, nowhere) as far:
                wait_until(lambda: is_listening(far.pid, port), "the server")
                with started(client, output) as near:
                    if watch:
                        return watch(contender)
                    if not finishes(near, load.patience):
                        raise LabError(f"{contender.title} did not finish in {load.patience} s")
                    if near.wait():
                        raise LabError(f"{contender.title}'s client has failed")
        except LabError as error:
            print(f"bench: {error}", file=sys.stderr)
            return None
        output.seek(0)
        return load.figures(output.read())
