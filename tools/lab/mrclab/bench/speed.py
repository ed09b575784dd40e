# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Raw speed: one perftest command on mrc and on rxe, in turn, each over a veth pair of its own."""
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .. import LabError
from . import Row, ipv4_gid, shell, wait_until

PERFTEST = ["ib_write_bw", "-F", "-s", "1048576", "-n", "100"]
PORT = 18515
DRIVERS = ("rxe", "mrc")
# name: (driver, environment)
CONTENDERS: dict[str, tuple[str, dict[str, str]]] = {
    "rxe": ("rxe", {}), "rc": ("mrc", {}), "mrc": ("mrc", {"MRC_QP_TYPE": "mrc"})}
# name: (percent lost in each direction, the least ratio to rxe that is expected)
LINKS = {"speed-clean": (0, 1), "speed-loss": (1, 3)}


def create_devices(driver: str, subnet: int) -> None:
    """rxe works only in the initial namespace, so both ends of both links are there."""
    shell(f"""
        ip link add name {driver}-v0 mtu 4200 type veth peer name {driver}-v1 mtu 4200
        for end in 0 1; do
            echo 1 >/proc/sys/net/ipv4/conf/{driver}-v$end/accept_local
            ip address add 10.{subnet}.0.$((end + 1))/24 dev {driver}-v$end
            ip link set dev {driver}-v$end up
            rdma link add {driver}$end type {driver} netdev {driver}-v$end
        done""")


def set_loss(percent: int) -> None:
    for netdev in (f"{driver}-v{end}" for driver in DRIVERS for end in (0, 1)):
        shell(f"tc qdisc replace dev {netdev} root netem limit 100000 loss {percent}%")


def is_listening() -> bool:
    tables = "".join(Path(f"/proc/net/{name}").read_text() for name in ("tcp", "tcp6"))
    return bool(re.search(rf":{PORT:04X} 0+:0000 0A", tables))


def gigabits(driver: str, environment: dict[str, str]) -> float:
    client, server = ([*PERFTEST, "-d", device, "-x", str(ipv4_gid(device))]
                      for device in (f"{driver}0", f"{driver}1"))
    env = os.environ | environment
    with subprocess.Popen(server, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(is_listening, "ib_write_bw's server")
            output = subprocess.check_output([*client, "127.0.0.1"], env=env, text=True)
            process.wait()
        finally:
            process.kill()
    # The average is in MiB/s. --report_gbits would leave it only two digits.
    if not (result := re.search(r"^ *1048576 +\d+ +\S+ +(\S+)", output, re.MULTILINE)):
        raise LabError(f"ib_write_bw printed no result:\n{output}")
    return float(result[1]) * 1048576 * 8 / 1e9


def measure(names: list[str], runs: int) -> Iterator[Row]:
    shell("mrc-fabric wire --fabric none; modprobe rdma_rxe")
    for subnet, driver in enumerate(DRIVERS, start=8):
        create_devices(driver, subnet)
    for name in names:
        loss, target = LINKS[name]
        if loss:
            set_loss(loss)
        samples: dict[str, list[float]] = {contender: [] for contender in CONTENDERS}
        for _ in range(runs):
            for contender, how in CONTENDERS.items():
                samples[contender].append(gigabits(*how))
        yield {"name": name, "command": " ".join(PERFTEST), "loss_percent": loss,
               "target_ratio": target, "gbps": samples}
    for driver in DRIVERS:
        shell(f"rdma link delete {driver}0; rdma link delete {driver}1; "
              f"ip link delete dev {driver}-v0")
