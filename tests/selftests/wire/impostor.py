# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: impostor.py NETDEV SECONDS

Answer each question of a hello that comes to NETDEV, over IPv4, as if this host were the peer.
It echoes the nonce, offers a key of its own, and proves the answer with that.
"""
import struct
import sys
import time

import codec as c
import network

ASK, TELL = 0x4A, 0x4B
LISTED, KEYED, OPEN = 1, 8, 16
KEY, PROOF = slice(48, 64), slice(64, 72)
MASK = (1 << 64) - 1


def sip_round(state):
    for first, second, turn, swaps in ((0, 1, 13, True), (2, 3, 16, False),
                                       (0, 3, 21, False), (2, 1, 17, True)):
        state[first] = state[first] + state[second] & MASK
        state[second] = (state[second] << turn | state[second] >> 64 - turn) & MASK ^ state[first]
        if swaps:
            state[first] = (state[first] << 32 | state[first] >> 32) & MASK


def siphash(key, data):
    """SipHash-2-4, of a whole number of words."""
    constants = struct.unpack(">4Q", b"somepseudorandomlygeneratedbytes")
    state = [half ^ constant for half, constant in zip(struct.unpack("<2Q", key) * 2, constants)]
    for word, in (*struct.iter_unpack("<Q", data), (len(data) << 56 & MASK,)):
        state[3] ^= word
        sip_round(state)
        sip_round(state)
        state[0] ^= word
    state[2] ^= 0xFF
    for _ in range(4):
        sip_round(state)
    return struct.pack("<Q", state[0] ^ state[1] ^ state[2] ^ state[3])


def answer(question):
    message = bytearray(question.payload)
    message[0] = LISTED | KEYED | OPEN
    message[3] = message[2]
    message[KEY] = key = bytes(range(16))
    message[PROOF] = bytes(8)
    ends = b"".join(bytes(10) + b"\xff\xff" + end for end in (question.ip.dst, question.ip.src))
    message[PROOF] = siphash(key, ends + message)
    return c.encode(c.IPv4(src=question.ip.dst, dst=question.ip.src), c.UDP(sport=0xC000),
                    c.BTH(opcode=question.opcode, dqp=question.bth.dqp),
                    c.ERTH(op=question.erth.op, vendor=TELL), payload=bytes(message))


def main():
    assert siphash(bytes(range(16)), bytes(range(8))).hex() == "6224939a79f5f593"
    port = network.packet_socket(sys.argv[1])
    end = time.monotonic() + int(sys.argv[2])
    while (left := end - time.monotonic()) > 0:
        port.settimeout(left)
        frame = port.recv(1 << 16)
        raw = network.mrc_packet_of(frame)
        if raw and (question := c.Decoded(raw)).erth and question.erth.vendor == ASK:
            port.send(frame[6:12] + frame[:6] + frame[12:14] + answer(question))


if __name__ == "__main__":
    main()
