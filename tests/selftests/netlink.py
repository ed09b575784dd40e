# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""For mrcctl.sh: sends the mrc family the requests that mrcctl never would, about mrc0.

The numbers are written out, because they are ABI and must not move with the spec.
"""
import errno
import socket
import struct

NETLINK_GENERIC, SOL_NETLINK, NETLINK_CAP_ACK, NETLINK_EXT_ACK = 16, 270, 10, 11
NLMSG_ERROR, CONTROLLER, GET_FAMILY = 2, 16, 3
DEV_GET, DEV_SET, PLANE_GET, PLANE_ADD, PLANE_DEL, STATS_GET = range(1, 7)
DEV, DEV_NETDEV, DEV_UDP_PORT, DEV_DSCP_CONTROL = 1, 2, 8, 14
PLANE_NUMBER, PLANE_NETDEV, STATS_COUNTER = 3, 4, 2

Attributes = dict[int, int | str]

link = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC)
link.setsockopt(SOL_NETLINK, NETLINK_CAP_ACK, 1)
link.setsockopt(SOL_NETLINK, NETLINK_EXT_ACK, 1)
link.settimeout(60)


def parse(data: bytes) -> dict[int, bytes]:
    found = {}
    while data:
        length, kind = struct.unpack_from("HH", data)
        found[kind & 0x3FFF] = data[4:length]
        data = data[(length + 3) & ~3:]
    return found


def request(family: int, command: int, attributes: Attributes) -> tuple[int, dict[int, bytes]]:
    """Returns 0 and the reply's attributes, or an errno and those of the extack."""
    body = struct.pack("BBH", command, 1, 0)
    for kind, value in attributes.items():
        data = struct.pack("I", value) if isinstance(value, int) else value.encode() + b"\0"
        body += struct.pack("HH", 4 + len(data), kind) + data + bytes(-len(data) % 4)
    link.send(struct.pack("IHHII", 16 + len(body), family, 1, 0, 0) + body)
    reply = link.recv(1 << 16)
    if struct.unpack_from("H", reply, 4)[0] == NLMSG_ERROR:
        return -struct.unpack_from("i", reply, 16)[0], parse(reply[36:])
    return 0, parse(reply[20:])


mrc = struct.unpack("H", request(CONTROLLER, GET_FAMILY, {2: "mrc"})[1][1])[0]

assert request(mrc, DEV_GET, {DEV: "mrc0"})[1][DEV_NETDEV] == b"ep\0"
assert request(mrc, PLANE_GET, {DEV: "mrc0", PLANE_NUMBER: 2})[1][PLANE_NETDEV] == b"p2\0"
assert STATS_COUNTER in request(mrc, STATS_GET, {DEV: "mrc0"})[1]

REFUSALS: list[tuple[int, Attributes, int, bytes]] = [
    (DEV_GET, {DEV: "none"}, errno.ENODEV, b"no such MRC device"),
    (DEV_GET, {DEV: "x" * 64}, errno.EINVAL, b"policy"),
    (DEV_SET, {DEV: "mrc0", DEV_UDP_PORT: 0}, errno.ERANGE, b"out of range"),
    (DEV_SET, {DEV: "mrc0", DEV_UDP_PORT: 65536 + 4791}, errno.ERANGE, b"out of range"),
    (DEV_SET, {DEV: "mrc0", DEV_DSCP_CONTROL: 256 + 48}, errno.ERANGE, b"out of range"),
    (DEV_SET, {DEV: "mrc0", DEV_NETDEV: "p1"}, errno.EINVAL, b"attribute"),
    (DEV_SET, {DEV: "mrc0", 999: 1}, errno.EINVAL, b"attribute"),
    (PLANE_GET, {DEV: "mrc0"}, errno.EINVAL, b"names no plane"),
    (PLANE_GET, {DEV: "mrc0", PLANE_NUMBER: 9}, errno.ENOENT, b"has no plane 9"),
    (PLANE_ADD, {DEV: "mrc0", PLANE_NUMBER: 9}, errno.EINVAL, b"names no netdev"),
    (PLANE_ADD, {DEV: "mrc0", PLANE_NETDEV: "mgmt"}, errno.EINVAL, b"names no plane"),
    (PLANE_DEL, {DEV: "mrc0"}, errno.EINVAL, b"names no plane"),
    (PLANE_DEL, {DEV: "mrc0", PLANE_NUMBER: 256 + 1}, errno.ERANGE, b"out of range"),
]
for command in range(DEV_GET, STATS_GET + 1):
    REFUSALS.append((command, {}, errno.EINVAL, b"names no device"))
for command, attributes, expected, reason in REFUSALS:
    error, extack = request(mrc, command, attributes)
    assert error == expected and reason in extack[1], (command, attributes, error, extack)
