# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A guest in user-mode Linux, which is a kernel that runs as a process on the real CPU."""
import os
import resource
import signal
import subprocess
import termios
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .guest import Guest

# The PCI bus is built only for the RDMA core's sake, and would warn that it has no device.
KERNEL_ARGUMENTS = ("uml_dir=.", "con=null", "initcall_blacklist=um_pci_init")


def stay_on_this_cpu() -> None:
    """The kernel and its programs take turns at every system call, which is slow across CPUs."""
    fields_after_name = Path("/proc/self/stat").read_text().rpartition(")")[2].split()
    os.sched_setaffinity(0, {int(fields_after_name[36])})


@contextmanager
def lent_terminal() -> Iterator[int]:
    """The kernel makes its terminal raw and non-blocking, and may be killed before it undoes so."""
    terminal, modes = os.dup(0), termios.tcgetattr(0)
    try:
        yield terminal
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, modes)
        os.set_blocking(terminal, True)
        os.close(terminal)


class NativeGuest(Guest):
    def accelerator(self) -> str:
        return "native"

    @contextmanager
    def started(self, kernel: Path, initramfs: Path, streams: list[int]) -> Iterator[None]:
        work = initramfs.parent
        with ExitStack() as stack:
            console, status = (stack.enter_context(open(work / name, "ab")).fileno()
                               for name in ("console", "status"))
            # The guest's /dev/ttyN writes to the Nth of these. The kernel logs that it cannot poll
            # the files among them, which does no harm, because a file is always writable.
            descriptors = [console, *streams, status]
            channels = [f"con{n}=null,fd:{fd}" for n, fd in enumerate(descriptors)]
            if not self.command:
                descriptors.append(stack.enter_context(lent_terminal()))
                channels.append(f"con4=fd:{descriptors[-1]}")

            stay_on_this_cpu()
            # A panic would dump the guest's whole memory, and signals the kernel's process group.
            # That memory is a file in TMPDIR, which must not be written back to a disk.
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            linux = stack.enter_context(subprocess.Popen(
                [kernel, f"mem={self.memory}M", f"initrd={initramfs.name}", *KERNEL_ARGUMENTS,
                 *channels, *self.kernel_arguments()],
                cwd=work, env={"TMPDIR": "/dev/shm"}, start_new_session=True, pass_fds=descriptors,
                stdin=subprocess.DEVNULL, stdout=console, stderr=console))
            try:
                yield
            finally:
                # Each of the guest's processes is also one of the machine's.
                os.killpg(linux.pid, signal.SIGKILL)
