# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The files that a guest boots from: its /lib/modules and its initramfs."""
import fcntl
import hashlib
import lzma
import os
import re
import shutil
import subprocess
from pathlib import Path

from . import LAB, LabError

# The kernel's own modules that a guest can load, besides what they depend on.
WANTED = re.compile(
    r"kernel/(net/(sched|8021q|bridge)/|net/netfilter/nf|net/9p/9pnet_virtio|fs/(9p|overlayfs)/"
    r"|drivers/infiniband/(core|sw/rxe)/|drivers/net/(veth|dummy|macvlan|tun|ifb|virtio_net)\."
    r"|.*/crc32[^/]*$)")
ROOT_MODULES = ("9pnet_virtio", "9p", "overlay")
SBIN_PATH = os.environ.get("PATH", "") + ":/usr/sbin:/sbin"


def dependencies(modules: Path) -> dict[str, list[str]]:
    """Map each module's path to the paths that it needs, in the order of loading."""
    lines = (line.split(":") for line in (modules / "modules.dep").read_text().splitlines())
    return {path: needs.split()[::-1] for path, needs in lines}


def unpacked_modules(modules: Path) -> Path:
    """Cache the wanted modules in the form that an emulated CPU loads fastest."""
    cache = modules.parent.parent / f"guest-{hashlib.sha256(WANTED.pattern.encode()).hexdigest()}"
    with open(f"{cache}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (cache / ".done").exists():
            cache.mkdir(exist_ok=True)
            for path in {path for module, needs in dependencies(modules).items()
                         if WANTED.match(module) for path in (module, *needs)}:
                data = (modules / path).read_bytes()
                target = cache / Path(path).name.removesuffix(".xz")
                target.write_bytes(lzma.decompress(data) if path.endswith(".xz") else data)
                subprocess.run(["objcopy", "--remove-section=.BTF", target], check=True)
            (cache / ".done").touch()
    return cache


def make_modules(kernel: Path, ours: Path, into: Path) -> Path:
    """Make INTO/lib/modules/RELEASE, from the kernel's modules and a copy of ours."""
    if not ours.is_dir():
        raise LabError(f"{ours} has not been built")
    theirs, = (kernel / "lib/modules").iterdir()
    modules = into / "lib/modules" / theirs.name
    (modules / "extra").mkdir(parents=True)
    (modules / "kernel").symlink_to(unpacked_modules(theirs))
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        shutil.copy(theirs / name, modules)
    for module in ours.glob("**/*.ko"):
        subprocess.run(["objcopy", "--strip-debug", module, modules / "extra" / module.name],
                       check=True)
    subprocess.run(["depmod", "-b", into, theirs.name], check=True, env={"PATH": SBIN_PATH})
    return modules


def make_initramfs(modules: Path, settings: str, into: Path) -> Path:
    """Pack busybox, the first init, its settings and the modules that mount the root."""
    tree = into / "initramfs"
    (tree / "modules").mkdir(parents=True)
    shutil.copy("/bin/busybox", tree)
    shutil.copy(LAB / "guest/boot", tree / "init")
    (tree / "settings").write_text(settings)
    order = dict.fromkeys(path for module, needs in dependencies(modules).items()
                          if Path(module).stem in ROOT_MODULES for path in (*needs, module))
    for number, path in enumerate(order):
        shutil.copy(modules / path, tree / f"modules/{number:02}-{Path(path).name}")

    archive = into / "initramfs.cpio"
    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive],
                   input=names, text=True, cwd=tree, check=True)
    return archive
