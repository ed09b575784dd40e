# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Run one QEMU guest to its end, and judge what its kernel said."""
import hashlib
import os
import re
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from . import BUILD, ROOT, LabError, image, provision

# Mitigations guard against nothing in an emulator, and cost more there than on any real CPU.
KERNEL_ARGUMENTS = ("console=ttyS0 loglevel=5 panic=-1 oops=panic nokaslr mitigations=off "
                    "tsc=reliable no_timer_check rcupdate.rcu_expedited=1 cryptomgr.notests "
                    "log_buf_len=4M dummy.numdummies=0 kunit.enable=1")
KERNEL_FAULT = re.compile(
    r"WARNING:|BUG:|Oops|UBSAN:|Call Trace:|Kernel panic|INFO: (task|rcu|trying)|ODEBUG:"
    r"|Out of memory|waiting for \S+ to become free|unreferenced object")
LOG_LINES = 200


def accelerator(kernel: str) -> list[str]:
    """/dev/kvm can exist, and hang its guests, on a CPU that cannot virtualise."""
    capable = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    if capable and os.access("/dev/kvm", os.R_OK | os.W_OK):
        return ["-accel", "kvm", "-cpu", "host"]
    # Emulated CRC instructions are slow, but the driver's use of them has to be tested somewhere.
    cpu = "qemu64,+pclmulqdq,+ssse3,+sse4.1" if kernel == "debug" else "qemu64"
    return ["-accel", "tcg,thread=multi", "-cpu", cpu]


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def export(tag: str, path: Path, options: str = "") -> list[str]:
    return ["-virtfs", f"local,path={escaped(path)},mount_tag={tag},security_model=none,"
                       f"multidevs=remap{options}"]


def virtio_port(tap: str) -> list[str]:
    """TAP is a name, and then any properties of the card. Its address follows from the name."""
    name, comma, properties = tap.partition(",")
    mac = "52:54:" + hashlib.sha256(name.encode()).digest()[:4].hex(":")
    return ["-netdev", f"tap,id=tap-{name},ifname={name},script=no,downscript=no,vnet_hdr=on",
            "-device", f"virtio-net-pci,netdev=tap-{name},mac={mac},romfile={comma}{properties}"]


@dataclass(frozen=True)
class Guest:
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

    def run(self) -> int:
        """Return the command's exit status, or raise LabError."""
        with tempfile.TemporaryDirectory(prefix="guest-", dir=BUILD) as name:
            work = Path(name)
            try:
                in_time = self._supervise(self._qemu_command(work))
            finally:
                if self.log and (work / "console").exists():
                    shutil.copy(work / "console", self.log)
            return self._verdict(work, in_time)

    def _settings(self, modules: Path) -> str:
        size = shutil.get_terminal_size()
        values = {
            "root": ROOT, "modules": modules, "workdir": Path.cwd(), "share": self.share or "",
            "kernel": self.kernel, "leak_check": "yes" if self.leak_check else "",
            "accelerator": accelerator(self.kernel)[1].split(",")[0],
            "fabric": shlex.join(self.fabric), "command": shlex.join(self.command),
            "term": os.environ.get("TERM", "dumb"), "rows": size.lines, "columns": size.columns,
        }
        return "".join(f"lab_{key}={shlex.quote(str(value))}\n" for key, value in values.items())

    def _qemu_command(self, work: Path) -> list[str]:
        kernel = provision(self.kernel)
        modules = image.make_modules(kernel, BUILD / "lab" / self.kernel, work)
        initramfs = image.make_initramfs(modules, self._settings(modules), work)
        command = [
            str(provision("qemu") / "qemu"), *accelerator(self.kernel), "-smp", str(self.cpus),
            "-m", str(self.memory), "-nodefaults", "-display", "none", "-nic", "none", "-no-reboot",
            "-kernel", str(kernel / "vmlinuz"), "-initrd", str(initramfs),
            "-append", " ".join([KERNEL_ARGUMENTS, *self.boot,
                                 *([] if self.leak_check else ["kmemleak=off"])]),
            *export("root", Path("/"), ",readonly=on"),
            *(export("share", self.share) if self.share else []), "-device", "virtio-serial-pci",
            "-chardev", f"file,id=console,path={escaped(work)}/console",
            "-serial", "chardev:console",
            "-chardev", f"file,id=status,path={escaped(work)}/status",
            "-device", "virtserialport,chardev=status,nr=3"]
        for tap in self.taps:
            command += virtio_port(tap)
        if not self.command:
            command += ["-chardev", "stdio,id=tty,signal=off", "-device", "virtconsole,chardev=tty"]
        return command

    def _supervise(self, command: list[str]) -> bool:
        """Run QEMU and pass the guest's two streams on. False means that time ran out."""
        streams: dict[socket.socket, BinaryIO] = {}
        far_ends = []
        for port, stream in enumerate((sys.stdout.buffer, sys.stderr.buffer), start=1):
            near, far = socket.socketpair()
            streams[near] = stream
            far_ends.append(far.detach())
            command += ["-chardev", f"socket,id=port{port},fd={far_ends[-1]}",
                        "-device", f"virtserialport,chardev=port{port},nr={port}"]

        with subprocess.Popen(command, pass_fds=far_ends,
                              stdin=subprocess.DEVNULL if self.command else None) as qemu:
            for descriptor in far_ends:
                os.close(descriptor)
            try:
                return self._relay(streams)
            finally:
                # QEMU remarks on SIGTERM, but needs it to give a terminal back.
                qemu.send_signal(signal.SIGKILL if self.command else signal.SIGTERM)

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
