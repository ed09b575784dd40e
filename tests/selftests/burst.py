# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage, in h1: burst.py ADDRESS DSCP:COUNT...

Send ECN-capable datagrams of 4 KiB from h0, and print a line for each that reaches p1 here.
"""
import ctypes
import socket
import struct
import sys
import time

PORT = 9
LAST = b"the end of the burst"
ETH_P_ALL = 3
CLONE_NEWNET = 0x40000000
SO_RCVBUFFORCE = 33
SO_SNDBUFFORCE = 32
ECT = 2


def describe(frame: bytes) -> str | None:
    packet = frame[14:]
    if packet[0] >> 4 == 4:
        traffic_class, length, protocol, udp = packet[1], packet[2:4], packet[9], packet[20:28]
        ip_length = int.from_bytes(length)
        valid = sum(struct.unpack("!10H", packet[:20])) % 0xffff == 0
    else:
        traffic_class = int.from_bytes(packet[:2]) >> 4 & 0xff
        ip_length, protocol, udp = 40 + int.from_bytes(packet[4:6]), packet[6], packet[40:48]
        valid = True
    if protocol != socket.IPPROTO_UDP:
        return None
    return (f"dscp {traffic_class >> 2} ecn {traffic_class & 3} frame {len(frame)} ip {ip_length} "
            f"udp {int.from_bytes(udp[4:6])} {'valid' if valid else 'corrupt'}")


def send(address: str, bursts: list[str]) -> None:
    with open("/run/netns/h0") as namespace:
        if ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET):
            sys.exit("could not enter h0")
    family, option = ((socket.AF_INET6, (socket.IPPROTO_IPV6, socket.IPV6_TCLASS))
                      if ":" in address else (socket.AF_INET, (socket.IPPROTO_IP, socket.IP_TOS)))
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        sender.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 1 << 24)
        for burst in bursts:
            dscp, count = map(int, burst.split(":"))
            sender.setsockopt(*option, dscp << 2 | ECT)
            for _ in range(count):
                sender.sendto(bytes(4096), (address, PORT))
        sender.setsockopt(*option, 0)
        sender.sendto(LAST, (address, PORT))


def main() -> None:
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as tap:
        tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
        tap.bind(("p1", ETH_P_ALL))
        tap.settimeout(60)
        start = time.monotonic()
        send(sys.argv[1], sys.argv[2:])
        while not (frame := tap.recv(1 << 16)).endswith(LAST):
            if line := describe(frame):
                print(f"ms {(time.monotonic() - start) * 1000:.0f} {line}")


main()
