# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Network namespaces and packet sockets."""
import contextlib
import ctypes
import os
import socket
import struct
import subprocess

import codec as c

ETHERTYPE = {6: b"\x86\xdd", 4: b"\x08\x00"}
ETHERNET_SIZE = 14

CLONE_NEWNET = 0x40000000
ETH_P_ALL = 3
SO_RCVBUFFORCE = 33
SOL_PACKET, PACKET_STATISTICS = 263, 6

libc = ctypes.CDLL(None, use_errno=True)


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True)


def ip_batch(commands):
    subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)


@contextlib.contextmanager
def firewall():
    """A stateful one, which drops by default."""
    rules = "policy drop; ct state invalid drop; udp dport 4791 accept;"
    shell(f"""nft 'table inet guard {{
        chain in {{ type filter hook input priority 0; {rules} }}
        chain out {{ type filter hook output priority 0; {rules} }}
        }}'""")
    try:
        yield
    finally:
        shell("nft delete table inet guard")


def checked(result):
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def enter_new_namespace():
    checked(libc.unshare(CLONE_NEWNET))


@contextlib.contextmanager
def inside(namespace):
    with open("/proc/self/ns/net") as home, open(f"/run/netns/{namespace}") as away:
        checked(libc.setns(away.fileno(), CLONE_NEWNET))
        try:
            yield
        finally:
            checked(libc.setns(home.fileno(), CLONE_NEWNET))


def packet_socket(netdev=None):
    """Gets every frame of a netdev, or of the namespace, other than those sent through it."""
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW,
                         0 if netdev else socket.htons(ETH_P_ALL))
    port.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 32 << 20)
    if netdev:
        port.bind((netdev, ETH_P_ALL))
    return port


def frames_missed(port):
    return struct.unpack("II", port.getsockopt(SOL_PACKET, PACKET_STATISTICS, 8))[1]


def mrc_packet_of(frame):
    """From the IP header on, or None. Nothing but MRC uses UDP on these links."""
    protocol_offset = {ETHERTYPE[6]: 6, ETHERTYPE[4]: 9}.get(frame[12:ETHERNET_SIZE])
    raw = frame[ETHERNET_SIZE:]
    return raw if protocol_offset and raw[protocol_offset] == c.PROTO_UDP else None
