# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One run of a load on a contender: its two commands, and the figures in their output."""
import itertools
import json
import math
import os
import re
import select
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from .. import BUILD, LabError
from . import Row, wait_until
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
            return (["iperf3", "-p", str(port), "-c", contender.address(1), "-J",
                     "-t", str(math.ceil(self.seconds)), "-l", str(self.size)],
                    ["iperf3", "-p", str(port), "-s", "-1"])

        iwarp_port = next(PORTS)

        def mrcperf(end: int, role: str) -> list[str]:
            device = contender.device(end)
            command = ["mrcperf", role, "-p", str(port), "-d", device, "--quiet", "--json"]
            if contender.driver != "siw":
                return [*command, "-x", str(contender.gid(end))]
            return ["env", f"LD_PRELOAD={BUILD}/tests/libiwarp_connect.so",
                    f"IWARP_ADDRESS={contender.address(end)}", f"IWARP_PORT={iwarp_port}", *command]

        sizes = f"{self.size},{self.size}" if self.warm_up else str(self.size)
        # The QP timeout is perftest's, 67 ms. mrcperf's own would slow rxe down under loss.
        return ([*mrcperf(0, "client"), contender.control_address, "--no-verify",
                 "--qp", contender.qp_type, "--op", self.op, "--timeout", "14", "--size", sizes,
                 "--depth", str(self.depth), "--qps", str(self.qps),
                 "--seconds", str(self.seconds)], mrcperf(1, "server"))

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
                           "-p", str(port), "-d", contender.device(end)] for end in (0, 1))
        if contender.driver == "siw":
            return [*client, "-R", contender.address(1)], [*server, "-R"]
        return ([*client, "-x", str(contender.gid(0)), contender.control_address],
                [*server, "-x", str(contender.gid(1))])

    def figures(self, output: str) -> Row:
        line, = re.findall(r"^ *\d+ +\d+ +[\d.]+\s.*", output, re.MULTILINE)
        _size, iterations, *rest = map(float, line.split())
        if "t_typical" in output:
            return {"median_us": rest[2], "p99_us": rest[5]}
        return {"messages": iterations}


Load = Stream | Perftest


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


@contextmanager
def running(load: Load, contender: Contender, output: IO[str],
            cpu: int | None = None) -> Iterator["subprocess.Popen[bytes]"]:
    """A server and its client, which is the result. Both keep to CPU if there is one."""
    port = next(PORTS)
    client, server = load.commands(contender, port)
    pinned = [] if cpu is None else ["taskset", "-c", str(cpu)]
    with (open(os.devnull, "w") as nowhere,
          started(contender.at_server([*pinned, *server]), nowhere) as far):
        wait_until(lambda: contender.is_listening(far.pid, port), "the server")
        with started([*pinned, *client], output) as near:
            yield near


def run(load: Load, contender: Contender, watch: Callable[[Contender], Row] | None = None,
        cpus: tuple[int | None, ...] = (None,)) -> Row | None:
    """The load's figures, or else what WATCH saw of one load on each of CPUS. None is a failure."""
    with TemporaryFile("w+") as output:
        try:
            with ExitStack() as stack:
                near, *_ = [stack.enter_context(running(load, contender, output, cpu))
                            for cpu in cpus]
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
