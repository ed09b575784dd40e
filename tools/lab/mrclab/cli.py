# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line of mrc-lab."""
import argparse
import signal
import socket
import subprocess
import sys
from pathlib import Path

from . import LAB, ROOT, LabError, arm64
from .native import NativeGuest
from .qemu import QemuGuest

EXIT_USAGE = 2
EXIT_LAB_FAILED = 125
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
FABRIC = LAB / "guest/mrc-fabric"


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"'{text}' is not a folder")
    return Path(text).resolve()


def tap(text: str) -> str:
    """QEMU would make a tap that is missing, and the lab leaves the machine's network alone."""
    name = text.partition(",")[0]
    if name not in (known for _, known in socket.if_nameindex()):
        raise argparse.ArgumentTypeError(f"there is no netdev called '{name}'")
    return text


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mrc-lab", allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter,
        usage="mrc-lab run [OPTIONS] -- COMMAND...\n       mrc-lab shell [OPTIONS]",
        description="Build, boot a guest, wire a fabric in it, and run COMMAND or a shell as root."
                    f"\nThe exit status is COMMAND's, or {EXIT_LAB_FAILED} after a kernel warning, "
                    "a leak or a time-out.",
        epilog=subprocess.check_output([FABRIC, "options"], text=True))
    add = parser.add_argument
    add("action", choices=["run", "shell"], help=argparse.SUPPRESS)
    add("--kernel", default="stock",
        choices=["stock", "6.1", "newest", "newest-rt", "debug", "native", *arm64.KERNELS],
        help="Debian's 6.12 (the default), its 6.1, its newest without or with PREEMPT_RT, "
             "6.12 with KASAN, lockdep and kmemleak, "
             "6.12 as a process on one real CPU, or 6.12 for arm64 with 4 or 16 KiB pages")
    add("--timeout", type=positive, metavar="SECONDS",
        help="stop the guest after this long (run: 1800, shell: never)")
    add("--cpus", type=positive, metavar="N", help="virtual CPUs (2; native has 1)")
    add("--memory", type=positive, default=3072, metavar="MIB", help="guest memory (3072)")
    add("--boot", action="append", default=[], metavar="ARGUMENT",
        help="add to the kernel's command line")
    add("--tap", type=tap, action="append", default=[], metavar="NAME[,PROPERTY=VALUE...]",
        help="give the guest a virtio-net card on this tap")
    add("--share", type=folder, metavar="FOLDER", help="let the guest write to this folder")
    add("--log", type=Path, metavar="FILE", help="keep the kernel's console log")
    add("--no-build", action="store_true", help="use build/ as it is")
    add("--no-leak-check", action="store_true",
        help="on the debug kernel, skip the final teardown, rmmod and kmemleak scan")
    return parser


def build(kernel: str, command: list[str]) -> None:
    target = "guest-tests" if any("tests/" in word for word in command) else "guest"
    with subprocess.Popen(["make", target, f"KERNEL={kernel}"], cwd=ROOT, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as make:
        for line in make.stdout or ():
            if not line.startswith(("ninja: Entering", "ninja: no work")):
                sys.stderr.write(line)
    if make.returncode:
        raise LabError("the build failed")


def unwind(caught: int, _frame: object) -> None:
    """End the guest and remove its files, undisturbed by the second signal of timeout(1)."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + caught)


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    command = words[split + 1:]
    parser = make_parser()
    args, fabric = parser.parse_known_args(words[:split])
    if args.action == "run" and not command:
        parser.error("run needs a command after --")
    if args.action == "shell" and (command or not sys.stdin.isatty()):
        parser.error("shell needs a terminal and takes no command; use run")
    native = args.kernel == "native"
    if native and (args.tap or args.cpus not in (None, 1)):
        parser.error("the native kernel has one CPU and takes no --tap")
    if subprocess.run([FABRIC, "check", *fabric]).returncode:
        return EXIT_USAGE

    emulated = arm64.Arm64Guest if args.kernel in arm64.KERNELS else QemuGuest
    guest = (NativeGuest if native else emulated)(
        kernel=args.kernel, fabric=fabric, command=command, cpus=args.cpus or 2,
        memory=args.memory, boot=args.boot, taps=args.tap, share=args.share, log=args.log,
        timeout=args.timeout or (1800 if command else None),
        leak_check=args.kernel == "debug" and not args.no_leak_check)
    for number in STOP_SIGNALS:
        signal.signal(number, unwind)
    try:
        if not args.no_build:
            build(args.kernel, command)
        return guest.run()
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (LabError, OSError, subprocess.CalledProcessError) as error:
        print(f"mrc-lab: {error}", file=sys.stderr)
        return EXIT_LAB_FAILED
