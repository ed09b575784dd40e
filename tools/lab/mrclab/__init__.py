# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The half of the lab that runs outside the guest."""
import subprocess
from pathlib import Path

LAB = Path(__file__).resolve().parent.parent
ROOT = LAB.parent.parent
BUILD = ROOT / "build"


class LabError(Exception):
    """The lab, and not the command that it was asked to run, has failed."""


def provision(part: str) -> Path:
    """Return the cached folder of a part, such as a kernel, fetching it first if need be."""
    result = subprocess.run([LAB / "provision", part], stdout=subprocess.PIPE, text=True)
    if result.returncode:
        raise LabError(f"could not provision '{part}'")
    return Path(result.stdout.strip())
