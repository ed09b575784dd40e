# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An arm64 guest in QEMU. It has Debian's arm64 programs in place of the machine's."""
from pathlib import Path

from . import provision
from .qemu import QemuGuest

KERNELS = ("arm64", "arm64-16k")


class Arm64Guest(QemuGuest):
    def accelerator(self) -> str:
        return "tcg"

    def arm64_root(self) -> Path:
        return provision("arm64-root")

    def emulator(self) -> list[str]:
        # This server core has every page size, and no pointer authentication, which is slow here.
        return [str(provision("arm64-qemu") / "qemu"), "-machine", "virt,gic-version=3",
                "-accel", "tcg,thread=multi", "-cpu", "neoverse-n1"]

    def kernel_arguments(self) -> list[str]:
        return ["console=ttyAMA0", *super().kernel_arguments()]
