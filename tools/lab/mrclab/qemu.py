# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A guest in QEMU."""
import hashlib
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import provision
from .guest import Guest

# Mitigations guard against nothing in an emulator, and cost more there than on any real CPU.
QEMU_ARGUMENTS = "console=ttyS0 panic=-1 nokaslr mitigations=off tsc=reliable no_timer_check"
# QEMU 10.0 can abort if one CPU reads a device while another moves the PCI devices' memory, so
# the guest starts with one CPU, and guest/boot starts the others once its devices are set up.
ONE_CPU = "maxcpus=1"


def has_kvm() -> bool:
    """/dev/kvm can exist, and hang its guests, on a CPU that cannot virtualise."""
    capable = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return bool(capable) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def processor(kernel: str) -> list[str]:
    if has_kvm():
        return ["-accel", "kvm", "-cpu", "host"]
    # Emulated CRC instructions are slow, but the driver's use of them needs the checkers.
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


class QemuGuest(Guest):
    def accelerator(self) -> str:
        return "kvm" if has_kvm() else "tcg"

    def emulator(self) -> list[str]:
        return [str(provision("qemu") / "qemu"), *processor(self.kernel)]

    @contextmanager
    def started(self, kernel: Path, initramfs: Path, streams: list[int]) -> Iterator[None]:
        work = initramfs.parent
        command = [
            *self.emulator(), "-smp", str(self.cpus),
            "-m", str(self.memory), "-nodefaults", "-display", "none", "-nic", "none", "-no-reboot",
            "-kernel", str(kernel), "-initrd", str(initramfs),
            "-append", " ".join([QEMU_ARGUMENTS, ONE_CPU, *self.kernel_arguments()]),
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
        for port, descriptor in enumerate(streams, start=1):
            command += ["-chardev", f"socket,id=port{port},fd={descriptor}",
                        "-device", f"virtserialport,chardev=port{port},nr={port}"]

        with subprocess.Popen(command, pass_fds=streams,
                              stdin=subprocess.DEVNULL if self.command else None) as qemu:
            try:
                yield
            finally:
                # QEMU remarks on SIGTERM, but needs it to give a terminal back.
                qemu.send_signal(signal.SIGKILL if self.command else signal.SIGTERM)
