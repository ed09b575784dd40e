# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Holds the codec to known packets, before it judges the driver."""
import os
import re
from ipaddress import ip_address

import codec as c
from tap import Suite, same

suite = Suite()

KNOWN = {
    "WRITE Only": """
        66a01231 00341140 20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002
        c00112b7 00340000 ca30ffff 00000222 80000100 00000001 00007f00 00001000 00abcd01 00000005
        68656c6c 6f000000 a0276186""",
    "WRITE Only over IPv4": """
        456a0048 00004000 4011b637 c0000201 c0000202 c00112b7 00340000 ca30ffff 00000222 80000100
        00000001 00007f00 00001000 00abcd01 00000005 68656c6c 6f000000 f0c48c1f""",
    "WRITE Last with Imm": """
        66e01233 003c1140 20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002
        c00312b7 003c0000 c980ffff 00000222 b0000102 00010002 45670001 00007f00 00002400 00abcd01
        00000408 deadbeef 00010203 04050607 c51d8de2""",
    "SACK": """
        6c005678 003c1140 20010db8 00000000 00000000 00000002 20010db8 00000000 00000000 00000001
        d00112b7 003c0000 dc00ffff 00000111 20000100 00200002 1233c003 01110222 00000100 00080000
        00000000 00000005 45670001 00000001 153d93f0""",
    "trimmed WRITE": """
        6c601232 001c1140 20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002
        c00212b7 04300000 c600ffff 00000222 10000101 00010002 45000001""",
    "trim NACK": """
        6c005678 002c1140 20010db8 00000000 00000000 00000002 20010db8 00000000 00000000 00000001
        d00112b7 04300000 dd00ffff 00000111 00000101 00000100 1232c002 01110222 00000101 20004500
        8d37f392""",
    "ACK": """
        6c005678 001c1140 20010db8 00000000 00000000 00000002 20010db8 00000000 00000000 00000001
        d00112b7 001c0000 d100ffff 00000111 00000102 1f000002 f495b0ca""",
    "probe": """
        66a01232 00281140 20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002
        c00212b7 00280000 de00ffff 00000222 00000000 00000000 80070000 01110222 46000001 2902c7df
        """,
    "SACK for a probe": """
        6c005678 003c1140 20010db8 00000000 00000000 00000002 20010db8 00000000 00000000 00000001
        d00112b7 003c0000 dc00ffff 00000111 00000000 00028007 1232c002 01110222 00000102 00080000
        00000000 00000001 46000000 00000006 74d0b638""",
    "EV probe": """
        6c001232 00281140 20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002
        c00212b7 00280000 d800ffff 00000002 0000002a 00010000 00000000 00000000 47000001 f9811dcc
        """,
    "EV probe response": """
        6c005678 003c1140 20010db8 00000000 00000000 00000002 20010db8 00000000 00000000 00000001
        d00112b7 003c0000 d900ffff 00000002 0000002a 00040000 00000000 00000000 00000000 00000000
        00000000 00000000 47000000 00000000 8fd79961""",
    "port status": """
        6c001232 00281140 20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002
        c00212b7 00280000 d800ffff 00000002 0000002b 00000000 00000016 00000000 00000000 bbfa5e5c
        """,
    "SRv6": """
        66e01233 00642940 20010db8 00000000 00000000 00000001 fc000000 01010201 01020002 00000000
        66e01233 003c1140 20010db8 00000000 00000000 00000001 20010db8 00000000 00000000 00000002
        c00312b7 003c0000 c980ffff 00000222 b0000102 00010002 45670001 00007f00 00002400 00abcd01
        00000408 deadbeef 00010203 04050607 c51d8de2""",
    "SRv6 with an SRH": """
        66e01233 007c2b40 20010db8 00000000 00000000 00000001 fc000000 01010201 01020002 00000000
        29020400 00000000 fc000000 01010201 01020002 00000000 66e01233 003c1140 20010db8 00000000
        00000000 00000001 20010db8 00000000 00000000 00000002 c00312b7 003c0000 c980ffff 00000222
        b0000102 00010002 45670001 00007f00 00002400 00abcd01 00000408 deadbeef 00010203 04050607
        c51d8de2""",
}

REQUESTER, RESPONDER = (ip_address(f"2001:db8::{host}").packed for host in (1, 2))
PATH = ip_address("fc00:0:101:201:102:2::").packed
QPNS = dict(spdcid=0x111, dpdcid=0x222)


def request(path, dscp, ecn=c.ECT0):
    return [c.IPv6(src=REQUESTER, dst=RESPONDER, dscp=dscp, ecn=ecn, label=0x1230 + path),
            c.UDP(sport=0xC000 + path)]


def reply(length=None):
    return [c.IPv6(src=RESPONDER, dst=REQUESTER, dscp=48, label=0x5678),
            c.UDP(sport=0xD001, length=length)]


def hello(ip, udp):
    return [ip, udp, c.BTH(opcode=c.ONLY, dqp=0x222, ar=1, psn=0x100), c.METH(msn=1),
            c.RETH(va=0x7F0000001000, rkey=0xABCD01, dmalen=5)], b"hello"


def last_with_imm():
    return [*request(3, 27),
            c.BTH(opcode=c.LAST_IMM, se=1, dqp=0x222, ar=1, rtx=1, ts=1, psn=0x102),
            c.METH(rqmsn=1, msn=2), c.TSETH(timestamp=0x4567, ftype=1),
            c.RETH(va=0x7F0000002400, rkey=0xABCD01, dmalen=1032),
            c.ImmDt(value=0xDEADBEEF)], bytes(range(8))


def first():
    return [*request(2, 26), c.BTH(opcode=c.FIRST, dqp=0x222, ts=1, psn=0x101),
            c.METH(rqmsn=1, msn=2), c.TSETH(timestamp=0x4500, ftype=1),
            c.RETH(va=0x7F0000002000, rkey=0xABCD01, dmalen=1032)], bytes(1024)


def control(*headers):
    return lambda: (headers, b"")


def srv6(raw, srh=None):
    return c.encapsulate(raw, REQUESTER, PATH, srh)


# How to make the headers and payload of each, and what is then done to the packet.
RECIPES = {
    "WRITE Only": (lambda: hello(*request(1, 26)), bytes),
    "WRITE Only over IPv4": (
        lambda: hello(c.IPv4(src=bytes([192, 0, 2, 1]), dst=bytes([192, 0, 2, 2]), dscp=26,
                             ecn=c.ECT0), c.UDP(sport=0xC001)), bytes),
    "WRITE Last with Imm": (last_with_imm, bytes),
    "SACK": (control(*reply(), c.BTH(opcode=c.SACK, dqp=0x111, rtx=1, psn=0x100),
                     c.SETH(m=c.SKIP_ONCE, ack_offset=2, entropy=0x1233C003, **QPNS,
                            cack_psn=0x100, mpr=8, bitmap=0b101),
                     c.CCState(timestamp=0x4567, ooo_count=1, rcvd_bytes=1)), bytes),
    "trimmed WRITE": (first, lambda raw: c.trim(raw, 28, 49)),
    "trim NACK": (control(*reply(1072), c.BTH(opcode=c.NACK, dqp=0x111, psn=0x101),
                          c.NETH(reason=c.TRIMMED, entropy=0x1232C002, **QPNS, nack_psn=0x101,
                                 timestamp=0x4500)), bytes),
    "ACK": (control(*reply(), c.BTH(opcode=c.ACK, dqp=0x111, psn=0x102), c.AETH(msn=2)), bytes),
    "probe": (control(*request(2, 26), c.BTH(opcode=c.PROBE, dqp=0x222),
                      c.PETH(probe_id=0x8007, **QPNS, timestamp=0x4600, ftype=1)), bytes),
    "SACK for a probe": (control(*reply(), c.BTH(opcode=c.SACK, dqp=0x111),
                                 c.SETH(pr=1, ack_offset=c.signed16(0x8007), entropy=0x1232C002,
                                        **QPNS, cack_psn=0x102, mpr=8, bitmap=1),
                                 c.CCState(timestamp=0x4600, rcvd_bytes=6)), bytes),
    "EV probe": (control(*request(2, 48, c.NOT_ECT),
                         c.BTH(opcode=c.ENDPOINT_REQUEST, dqp=2, psn=0x2A),
                         c.ERTH(op=c.EV_PROBE, timestamp=0x4700, ftype=1)), bytes),
    "EV probe response": (control(*reply(), c.BTH(opcode=c.ENDPOINT_RESPONSE, dqp=2, psn=0x2A),
                                  c.EETH(op=c.EV_PROBE, timestamp=0x4700)), bytes),
    "port status": (control(*request(2, 48, c.NOT_ECT),
                            c.BTH(opcode=c.ENDPOINT_REQUEST, dqp=2, psn=0x2B),
                            c.ERTH(op=c.PORT_STATUS, ports=0b10110)), bytes),
    "SRv6": (last_with_imm, srv6),
    "SRv6 with an SRH": (last_with_imm, lambda raw: srv6(raw, c.SRH(segment=PATH))),
}


@suite.each(*KNOWN)
def known_packet(_, name):
    """the test's codec encodes and decodes a known {0}"""
    raw = bytes.fromhex(KNOWN[name])
    make, finish = RECIPES[name]
    headers, payload = make()
    same(finish(c.encode(*headers, payload=payload)).hex(), raw.hex())

    packet = c.Decoded(raw)
    same(packet.cut, name == "trimmed WRITE")
    if packet.cut:
        headers, payload = headers[:-1], b""
        headers[0].dscp, headers[0].length = 49, 28
    same(packet.payload, payload)
    for decoded, given in zip(packet.headers[packet.headers.index(packet.ip):], headers,
                              strict=True):
        same(decoded.fields, {field.name: getattr(given, field.name)
                              for field in given.fields_desc})


def manual_examples():
    """The extension's page gives packets from the BTH to the end of the pad, by name."""
    folder = os.path.dirname(os.path.realpath(__file__))
    with open(f"{folder}/../../../docs/extension.md") as page:
        rows = re.findall(r"^\| (.+?) \| `((?:[0-9a-f]{8} ?){3,})` \|", page.read(), re.MULTILINE)
    return {name: bytes.fromhex(text) for name, text in rows}


def to_target(opcode, psn, **fields):
    return c.BTH(opcode=opcode, dqp=0x222, psn=psn, ar=1, **fields)


def to_initiator(opcode, psn, **fields):
    return c.BTH(opcode=opcode, dqp=0x111, psn=psn, ar=1, rsp=1, **fields)


# The headers and the payload of each.
EXAMPLES = {
    "SEND Only with Immediate": (to_target(c.SEND_ONLY_IMM, 0x100, se=1), c.METH(rqmsn=1, msn=1),
                                 c.OETH(length=5), c.ImmDt(value=0xDEADBEEF), b"hello"),
    "READ Request": (to_target(c.READ_REQUEST, 0x101), c.METH(msn=2),
                     c.RETH(va=0x7F0000001000, rkey=0xABCD01, dmalen=260), b""),
    "Compare and Swap": (to_target(c.CMP_SWAP, 0x102), c.METH(msn=3),
                         c.RETH(va=0x7F0000002000, rkey=0xABCD01, dmalen=8),
                         c.Operands(swap_add=9, compare=7), b""),
    "SEND Only with Invalidate": (to_target(c.SEND_ONLY_INV, 0x103), c.METH(rqmsn=2, msn=4),
                                  c.OETH(length=4), c.IETH(rkey=0xABCD01), b"done"),
    "READ Response Last": (to_initiator(c.READ_LAST, 0x101), c.METH(msn=1),
                           c.OETH(offset=256, length=260), b"data"),
    "Atomic Response": (to_initiator(c.ATOMIC_RESPONSE, 0x102), c.METH(msn=2), c.Original(value=7),
                        b""),
    "Error Response": (to_initiator(c.ERROR_RESPONSE, 0x101, rtx=1), c.METH(msn=1), b""),
    "ACK of responses": (c.BTH(opcode=c.ACK, dqp=0x222, psn=0x102, rsp=1), c.AETH(msn=2), b""),
    "Datagram": (c.BTH(opcode=c.DATAGRAM, dqp=1),
                 c.DETH(qkey=0x11223344, sqp=0x111, dqp=0x222, id=0x0123456789ABCDEF), b"hi"),
    "Datagram ACK": (c.BTH(opcode=c.DATAGRAM_ACK, dqp=1, rtx=1), c.Acked(id=0x0123456789ABCDEF),
                     b""),
}


def example(name):
    *headers, payload = EXAMPLES[name]
    return c.encode(*request(1, 26), *(header.copy() for header in headers), payload=payload)


@suite.case
def examples_of_the_manual(_):
    """the test's codec encodes and decodes the examples of the extension's page"""
    given = manual_examples()
    same(sorted(given), sorted(EXAMPLES), "the list of examples")
    for name, (_, *headers, payload) in EXAMPLES.items():
        raw = example(name)
        same(raw[c.IPv6.size + c.UDP.size:-c.ICRC_SIZE].hex(), given[name].hex(), name)
        packet = c.Decoded(raw)
        same((packet.headers[3:], packet.payload), (headers, payload), name)
