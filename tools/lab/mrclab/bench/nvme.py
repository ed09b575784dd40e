# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""fio on a RAM disk that is reached by NVMe over Fabrics."""
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import BUILD
from . import Row, ipv4_gid, shell, wait_until
from .contenders import Contender

NQN = "nqn.2026-01.org.example:bench"
TARGET = "/sys/kernel/config/nvmet"
DISK_MIB = 16
PROGRAMS = BUILD / "lab/storage/usr"


def set_up() -> None:
    shell(f"""
        modprobe -a nvme-rdma nvme-tcp nvmet-rdma nvmet-tcp
        modprobe brd rd_nr=1 rd_size={DISK_MIB * 1024}
        dd if=/dev/zero of=/dev/ram0 bs=1M count={DISK_MIB} oflag=direct status=none
        mount -t configfs configfs /sys/kernel/config
        cd {TARGET}/subsystems
        mkdir {NQN} {NQN}/namespaces/1
        echo 1 >{NQN}/attr_allow_any_host
        echo /dev/ram0 >{NQN}/namespaces/1/device_path
        echo 1 >{NQN}/namespaces/1/enable""")


def tear_down() -> None:
    shell(f"""
        rmdir {TARGET}/subsystems/{NQN}/namespaces/1 {TARGET}/subsystems/{NQN}
        umount /sys/kernel/config
        rmmod brd""")


def disks() -> list[Path]:
    return sorted(Path("/dev").glob("nvme*n1"))


@contextmanager
def connected(contender: Contender) -> Iterator[Path]:
    """The target listens only in the initial namespace, so for TCP it is the link's end 0."""
    if contender.driver == "tcp":
        transport, host, target, enter = "tcp", 1, 0, "ip netns exec tcp"
    else:
        transport, host, target, enter = "rdma", 0, 1, ""
        for end in (host, target):
            ipv4_gid(f"{contender.driver}{end}")
    port = f"{TARGET}/ports/1"
    options = (f"transport={transport},traddr={contender.address(target)},trsvcid=4420,"
               f"host_traddr={contender.address(host)},nqn={NQN}")
    shell(f"""
        mkdir {port}
        cd {port}
        echo {transport} >addr_trtype
        echo ipv4 >addr_adrfam
        echo {contender.address(target)} >addr_traddr
        echo 4420 >addr_trsvcid
        ln -s {TARGET}/subsystems/{NQN} subsystems/
        echo {options} | {enter} tee /dev/nvme-fabrics""")
    try:
        wait_until(disks, "the disk")
        yield disks()[0]
    finally:
        shell(f"""
            echo 1 | tee /sys/class/nvme/*/delete_controller
            rm {port}/subsystems/{NQN}
            rmdir {port}""")


def completed(disk: Path) -> tuple[float, int]:
    """The time, and the reads and writes so far."""
    fields = Path(f"/sys/block/{disk.name}/stat").read_text().split()
    return time.monotonic(), int(fields[0]) + int(fields[4])


@dataclass(frozen=True)
class Fio:
    """Direct random I/O.

    System calls cost the native kernel far more than hardware. So that every contender makes
    as many, each call submits or reaps half of the queue.
    """
    op: str
    size: int
    depth: int = 32
    seconds: float = 1

    def command(self, disk: Path) -> list[str]:
        libraries = PROGRAMS / "lib/x86_64-linux-gnu"
        return ["env", f"LD_LIBRARY_PATH={libraries}:{libraries}/ceph", f"{PROGRAMS}/bin/fio",
                "--name=bench", f"--filename={disk}", f"--rw=rand{self.op}", f"--bs={self.size}",
                "--ioengine=libaio", "--direct=1", f"--iodepth={self.depth}", "--thread",
                f"--iodepth_batch_submit={self.depth // 2}", "--gtod_reduce=1", "--norandommap",
                f"--iodepth_batch_complete={self.depth // 2}", "--time_based", "--runtime=120"]

    def run(self, contender: Contender) -> Row | None:
        """Under loss rxe can stall for half a minute, so this counts while fio runs."""
        with ExitStack() as later, connected(contender) as disk:
            Path(f"/sys/block/{disk.name}/queue/nomerges").write_text("2")
            idle = completed(disk)[1]
            fio = later.enter_context(subprocess.Popen(self.command(disk),
                                                       stdout=subprocess.DEVNULL))
            try:
                wait_until(lambda: completed(disk)[1] > idle + 1, "fio's first I/O")
                start, before = completed(disk)
                time.sleep(self.seconds)
                end, after = completed(disk)
                if fio.poll() is not None:
                    return None
            finally:
                fio.kill()
        # One that completed nothing gets one, so that there is a ratio.
        rate = max(after - before, 1) / (end - start)
        return {"gbps": rate * self.size * 8 / 1e9, "per_second": rate}
