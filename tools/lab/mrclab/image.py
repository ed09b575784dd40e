# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The files that a guest boots from: its /lib/modules and its initramfs."""
import fcntl
import hashlib
import lzma
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import BUILD, LAB, LabError, provision

# The kernel's own modules that a guest can load, besides what they depend on.
WANTED = re.compile(
    r"kernel/(net/(sched|8021q|bridge)/|net/netfilter/nf|net/9p/9pnet_virtio|fs/(9p|overlayfs)/"
    r"|net/xfrm/xfrm_user|net/ipv[46]/(esp[46]\.|netfilter/)|net/netfilter/xt_"
    r"|crypto/(authenc|ctr|drbg|echainiv|gcm|ghash-generic|jitterentropy_rng|seqiv)\."
    r"|crypto/sha512_generic\."
    r"|drivers/infiniband/(core|sw/rxe)/|drivers/net/(veth|dummy|macvlan|tun|ifb|virtio_net|vrf)\."
    r"|drivers/net/(bonding/bonding|ipvlan/ipvlan)\."
    r"|drivers/nvme/(host/nvme|target/nvmet)-rdma\.|drivers/block/brd\.|fs/(ext[24]|configfs)/"
    r"|fs/nfs/nfsv[34]\.|fs/nfsd/|net/sunrpc/xprtrdma/"
    r"|drivers/(virtio/virtio_pci|char/virtio_console)\.|.*/crc32[^/]*$)")
ROOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
SBIN_PATH = os.environ.get("PATH", "") + ":/usr/sbin:/sbin"
# What a guest starts again and again, besides the project's own programs.
BUSY_PROGRAMS = "awk bash cat cut grep ip jq rdma sed sh sleep tc timeout".split()


def dependencies(modules: Path) -> dict[str, list[str]]:
    """Map each module's path to the paths that it needs, in the order of loading."""
    lines = (line.split(":") for line in (modules / "modules.dep").read_text().splitlines())
    return {path: needs.split()[::-1] for path, needs in lines}


def objcopy_for(modules: Path) -> str:
    return "aarch64-linux-gnu-objcopy" if "-arm64" in modules.name else "objcopy"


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
                subprocess.run([objcopy_for(modules), "--remove-section=.BTF", target], check=True)
            (cache / ".done").touch()
    return cache


def make_modules(kernel: Path, ours: Path, into: Path) -> Path:
    """Make INTO/lib/modules/RELEASE, from the kernel's modules and a copy of ours."""
    if not ours.is_dir():
        raise LabError(f"{ours} has not been built")
    theirs, = (kernel / "lib/modules").iterdir()
    modules = into / "lib/modules" / theirs.name
    (modules / "extra").mkdir(parents=True)
    # The native kernel has no module that is compressed, or not wanted.
    (modules / "kernel").symlink_to(theirs / "kernel" if theirs.name.endswith("-native")
                                    else unpacked_modules(theirs))
    for name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
        shutil.copy(theirs / name, modules)
    for module in ours.glob("**/*.ko"):
        subprocess.run([objcopy_for(modules), "--strip-debug", module,
                        modules / "extra" / module.name], check=True)
    subprocess.run(["depmod", "-b", into, theirs.name], check=True, env={"PATH": SBIN_PATH})
    return modules


def steps_to(path: Path) -> Iterator[Path]:
    """Each symbolic link that opening a file goes through, and then the file."""
    link = next((step for step in (*reversed(path.parents), path) if step.is_symlink()), None)
    yield Path(os.path.normpath(link or path))
    if link:
        yield from steps_to(link.parent / link.readlink() / path.relative_to(link))


def busy_files() -> list[Path]:
    """The files and links that a guest keeps in its own memory.

    Even when 9p has a file cached, it asks QEMU at each open and at each link on the way. That is
    most of the cost of starting a process.
    """
    programs = [*(Path(top, name) for top in ("/bin", "/sbin") for name in BUSY_PROGRAMS),
                *BUILD.glob("bin/mrcctl"), *BUILD.glob("bin/mrcperf")]
    needs = subprocess.run(["ldd", *programs], text=True, capture_output=True).stdout
    files = [*programs, *map(Path, re.findall(r"(?:\t|=> )(/.*) \(0x", needs)),
             *BUILD.glob("lib/libmrc*"), *(LAB / "guest").rglob("*"), Path("/etc/ld.so.cache")]
    return sorted({step for path in files if path.is_file() for step in steps_to(path)})


def make_initramfs(modules: Path, settings: str, into: Path, root: Path | None) -> Path:
    """Pack busybox, the first init, its settings and the modules that mount the root."""
    tree = into / "initramfs"
    (tree / "modules").mkdir(parents=True)
    shutil.copy((root / "bin" if root else provision("busybox")) / "busybox", tree)
    shutil.copy(LAB / "guest/boot", tree / "init")
    (tree / "settings").write_text(settings)
    (tree / "busy-files").write_text("".join(f".{path}\0" for path in busy_files()))
    order = dict.fromkeys(path for module, needs in dependencies(modules).items()
                          if Path(module).stem in ROOT_MODULES for path in (*needs, module))
    for number, path in enumerate(order):
        shutil.copy(modules / path, tree / f"modules/{number:02}-{Path(path).name}")

    archive = into / "initramfs.cpio"
    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive],
                   input=names, text=True, cwd=tree, check=True)
    return archive
