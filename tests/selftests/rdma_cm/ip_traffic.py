# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: ip_traffic.py tcp|udp ADDRESS FLOWS BYTES

Send BYTES in each of FLOWS from h0 to h1's ADDRESS, and wait until all have arrived unchanged.
Both ends are one process, since an emulated guest takes seconds to start Python.
"""
import ctypes
import os
import socket
import struct
import sys
from concurrent.futures import ThreadPoolExecutor


def socket_on(host: str, address: str, kind: int) -> socket.socket:
    with open(f"/run/netns/{host}") as namespace:
        if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter {host}")
    made = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, kind)
    # One that lingers would keep its namespace alive, in the way of the next fabric.
    made.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    return made


def by_tcp(sender: socket.socket, listener: socket.socket, data: bytes) -> bytes:
    listener.listen()
    sender.connect(listener.getsockname())
    with listener.accept()[0] as receiver, ThreadPoolExecutor() as pool:
        arrived = pool.submit(receiver.makefile("rb").read, len(data))
        sender.sendall(data)
        return arrived.result()


def by_udp(sender: socket.socket, receiver: socket.socket, data: bytes) -> bytes:
    sender.sendto(data, receiver.getsockname())
    return receiver.recv(len(data) + 1)


def main(protocol: str, address: str, flows: str, size: str) -> None:
    kind, carry = {"tcp": (socket.SOCK_STREAM, by_tcp),
                   "udp": (socket.SOCK_DGRAM, by_udp)}[protocol]
    for flow in range(int(flows)):
        data = os.urandom(int(size))
        with socket_on("h0", address, kind) as sender, socket_on("h1", address, kind) as receiver:
            receiver.bind((address, 0))
            if carry(sender, receiver, data) != data:
                sys.exit(f"flow {flow} was changed on the way")


if __name__ == "__main__":
    main(*sys.argv[1:])
