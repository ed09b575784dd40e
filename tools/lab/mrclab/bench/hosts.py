# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The speed rows between this host and another real one. It changes nothing on either."""
import argparse
import ipaddress
import json
import shlex
import subprocess
import sys
from dataclasses import dataclass, replace

from .. import LabError
from ..cli import positive
from . import Row, loads, report, speed, speed_report
from .contenders import CONTENDERS, Contender
from .loads import Stream

# Those that need no netem, no other MTU and no other CPUs.
TRIALS = ("bulk", "small", "one-qp", "many-qps", "send", "write", "read", "send-small",
          "write-small", "read-small", "fetch-add")
# A line for each GID: its device, its index, the GID, and the driver's name for mrc or rxe.
LIST_GIDS = r"""
for device in /sys/class/infiniband/*; do
    driver=$(cat "$device/hca_type" "$device/node_desc" 2>/dev/null | head -n 1)
    grep -s -H . "$device"/ports/1/gids/* | while IFS=: read -r file gid; do
        echo "${device##*/} ${file##*/} $gid $driver"
    done
done"""

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
# A device and the index of a GID.
End = tuple[str, int]


@dataclass(frozen=True)
class Distant(Contender):
    """A contender whose server is on the other host."""
    peer: str = ""
    login: tuple[str, ...] = ()
    ends: tuple[End, ...] = ()

    def address(self, end: int) -> str:
        return self.peer

    @property
    def control_address(self) -> str:
        return self.peer

    def device(self, end: int) -> str:
        return self.ends[end][0]

    def gid(self, end: int) -> int:
        return self.ends[end][1]

    def at_server(self, command: list[str]) -> list[str]:
        """Ending the login need not end the command, so that has a limit of its own."""
        return [*self.login, shlex.join(["timeout", "120", *command])]

    def is_listening(self, server: int, port: int) -> bool:
        return bool(output(*self.at_server(["ss", "-Hltn", f"sport = :{port}"])))


def output(*command: str) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise LabError(f"'{command[0]}' has failed, with status {done.returncode}")
    return done.stdout


def find_end(gids: str, driver: str, address: Address) -> End | None:
    for line in gids.splitlines():
        device, index, text, *name = line.split()
        gid = ipaddress.IPv6Address(text)
        if name == [driver] and address in (gid, gid.ipv4_mapped):
            return device, int(index)
    return None


def find_contenders(peer: Address, login: tuple[str, ...]) -> dict[str, Contender]:
    route, = json.loads(output("ip", "-json", "route", "get", str(peer)))
    addresses = ipaddress.ip_address(route["prefsrc"]), peer
    gids = output("sh", "-c", LIST_GIDS), output(*login, shlex.join(["sh", "-c", LIST_GIDS]))
    found: dict[str, Contender] = {}
    for who in ("rxe", "tso", "rc", "mrc"):
        model, ends = CONTENDERS[who], []
        for host, address in zip(gids, addresses) if model.driver != "tcp" else ():
            if not (end := find_end(host, model.driver, address)):
                raise LabError(f"no {model.driver} device has the address {address}; on that host, "
                               f"run: sudo rdma link add {model.driver}0 type {model.driver} "
                               "netdev NETDEV")
            ends.append(end)
        found[who] = Distant(model.title, model.driver, model.qp_type, peer=str(peer),
                             login=login, ends=tuple(ends))
    return found


def measure_hosts(contenders: dict[str, Contender], runs: int, seconds: float) -> list[Row]:
    def take(name: str, who: str) -> Row | None:
        load = speed.TRIALS[name].load
        assert isinstance(load, Stream)
        return loads.run(replace(load, seconds=seconds, patience=90), contenders[who])

    samples: dict[str, dict[str, list[Row | None]]] = {
        name: {who: [] for who in speed.TRIALS[name].contenders if who in contenders}
        for name in TRIALS}
    speed.take_rounds(samples, runs, take)
    return [{"name": name, "samples": taken} for name, taken in samples.items()]


def duration(text: str) -> float:
    if not 0 < float(text) <= 30:
        raise argparse.ArgumentTypeError(f"{text} is not above 0 and at most 30")
    return float(text)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench-hosts", description="Measure mrc beside rxe and TCP, from this host to "
        "another. Both need mrcperf, iperf3, and an mrc and an rxe device with their address.")
    parser.add_argument("peer", type=ipaddress.ip_address, metavar="ADDRESS",
                        help="the other host's, on the link to measure")
    parser.add_argument("--login", type=shlex.split, metavar="COMMAND",
                        help="what runs a shell command there (ssh ADDRESS)")
    parser.add_argument("--runs", type=positive, default=5, help="of each row (5)")
    parser.add_argument("--seconds", type=duration, default=2, help="of each run (2)")
    args = parser.parse_args()
    try:
        contenders = find_contenders(args.peer, tuple(args.login or ["ssh", "-n", str(args.peer)]))
        rows = measure_hosts(contenders, args.runs, args.seconds)
    except (LabError, OSError) as error:
        print(f"bench-hosts: {error}", file=sys.stderr)
        return 1
    # The lab's targets are for its own set-up, so the ratios stand here without them.
    for section in speed_report.SECTIONS[:2]:
        plain = replace(section, contenders=tuple(who for who in section.contenders
                                                  if who in contenders),
                        targets=[speed_report.Target(t.title, t.figure) for t in section.targets])
        figures, ratios = speed_report.tables(plain, rows)
        print("", report.table(figures), "", report.table([line[:-1] for line in ratios]), sep="\n")
    failures = speed_report.failures(rows, {*contenders})
    print("".join(f"\nFAILED {failure}" for failure in failures))
    return int(bool(failures))
