# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Those who compete for speed, and their links."""
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import ipv4_gid, is_listening, shell

MTU = 4200
SUBNETS = {"rxe": 8, "mrc": 9, "siw": 10, "tcp": 11}
RDMA_DRIVERS = ("rxe", "siw", "mrc")


@dataclass(frozen=True)
class Contender:
    title: str
    driver: str
    qp_type: str = "rc"
    offloads: bool = False  # TCP's TSO and GSO

    @property
    def netdevs(self) -> list[tuple[str, str]]:
        """Those that carry its traffic, each with the option for its namespace."""
        # The stack takes siw's TCP, whose ends are in one namespace, over lo.
        if self.driver == "siw":
            return [("", "lo")]
        far = "-n tcp" if self.driver == "tcp" else ""
        return [("", f"{self.driver}-v0"), (far, f"{self.driver}-v1")]

    def address(self, end: int) -> str:
        """End 0 is the client, and end 1 the server."""
        return f"10.{SUBNETS[self.driver]}.0.{end + 1}"

    @property
    def control_address(self) -> str:
        """Where an RDMA load's client finds its server, beside the link that is measured."""
        return "127.0.0.1"

    def device(self, end: int) -> str:
        return f"{self.driver}{end}"

    def gid(self, end: int) -> int:
        return ipv4_gid(self.device(end))

    def at_server(self, command: list[str]) -> list[str]:
        return ["ip", "netns", "exec", "tcp", *command] if self.driver == "tcp" else command

    def is_listening(self, server: int, port: int) -> bool:
        return is_listening(server, port)

    def bytes_sent(self) -> int:
        return int(Path(f"/sys/class/net/{self.netdevs[0][1]}/statistics/tx_bytes").read_text())


CONTENDERS = {
    "rxe": Contender("rxe", "rxe"),
    "siw": Contender("siw", "siw"),
    "tcp": Contender("TCP, offloads off", "tcp"),
    "tso": Contender("TCP, offloads on", "tcp", offloads=True),
    "rc": Contender("mrc, RC QP", "mrc"),
    "mrc": Contender("mrc, MRC QP", "mrc", "mrc"),
}


def set_up(siw_module: Path | None) -> None:
    """rxe and siw work only in the initial namespace, so both ends of each RDMA link are there."""
    shell(f"""
        mrc-fabric wire --fabric none
        modprobe -a rdma_rxe rdma_ucm libcrc32c
        ip netns add tcp
        ip link add name tcp-v0 up type veth peer name tcp-v1 netns tcp
        ip address add 10.{SUBNETS["tcp"]}.0.1/24 dev tcp-v0
        ip -n tcp address add 10.{SUBNETS["tcp"]}.0.2/24 dev tcp-v1
        ip -n tcp link set dev tcp-v1 up""")
    shell(f"insmod {siw_module}; echo 'driver siw' >/etc/libibverbs.d/siw.driver" if siw_module
          else "modprobe siw")
    for driver in RDMA_DRIVERS:
        shell(f"""
            ip link add name {driver}-v0 mtu {MTU} type veth peer name {driver}-v1 mtu {MTU}
            for end in 0 1; do
                echo 1 >/proc/sys/net/ipv4/conf/{driver}-v$end/accept_local
                ip address add 10.{SUBNETS[driver]}.0.$((end + 1))/24 dev {driver}-v$end
                ip link set dev {driver}-v$end up
                rdma link add {driver}$end type {driver} netdev {driver}-v$end
            done""")


def tear_down() -> None:
    for driver in RDMA_DRIVERS:
        shell(f"rdma link delete {driver}0; rdma link delete {driver}1; "
              f"ip link delete dev {driver}-v0")
    shell("ip netns delete tcp; ip link set dev lo mtu 65536; rmmod rdma_rxe")


@contextmanager
def prepared(contender: Contender, mtu: int, netem: str, rps: int = 0) -> Iterator[None]:
    """Gives both directions of the link this MTU, and netem and RPS's mask of CPUs if any."""
    before, after = [], []
    for namespace, netdev in contender.netdevs:
        before.append(f"ip {namespace} link set dev {netdev} mtu {mtu}")
        if netem:
            before.append(f"tc {namespace} qdisc add dev {netdev} root netem limit 100000 {netem}")
            after.append(f"tc {namespace} qdisc delete dev {netdev} root")
        if rps:
            mask = f"/sys/class/net/{netdev}/queues/rx-0/rps_cpus"
            before.append(f"echo {rps:x} >{mask}")
            after.append(f"echo 0 >{mask}")
    if contender.driver == "tcp":
        state = "on" if contender.offloads else "off"
        before.append(f"ethtool -K tcp-v0 tso {state} gso {state}")
    shell("\n".join(before))
    yield
    if after:
        shell("\n".join(after))
