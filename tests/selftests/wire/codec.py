# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Packets in scapy, written from MRC 1.0's tables and docs/extension.md, and not from the driver.

Headers are built and dissected one by one, and IP and UDP are defined here too: stacked
layers and scapy's own cost seconds under emulation, and would correct the lengths that
trimmed packets have to get wrong.
"""
import sys
import zlib

# Optional to scapy, and half of the time that importing it takes.
sys.modules.setdefault("cryptography", None)

from scapy.fields import BitField, ByteField, IntField, LongField, ShortField  # noqa: E402
from scapy.fields import SignedShortField, StrFixedLenField  # noqa: E402
from scapy.packet import Packet  # noqa: E402

UDP_PORT = 4791
# In the vendor byte of a probe, above the logarithm of the MPR that it asks for.
WINDOW_TAG = 0xB0
# In the vendor byte of NACK NO_RESOURCE, above the code of a min_rnr_timer.
RNR_TAG = 0xA0
DATAGRAM_QPN, ENDPOINT_QPN = 1, 2
PSN_SPACE = 1 << 24
ICRC_SIZE = 4
NOMINAL_HEADER_SIZE = 40

FIRST, MIDDLE, LAST, LAST_IMM, ONLY, ONLY_IMM = WRITES = range(0xC6, 0xCC)
ACK, ENDPOINT_REQUEST, ENDPOINT_RESPONSE, SACK, NACK, PROBE = 0xD1, 0xD8, 0xD9, 0xDC, 0xDD, 0xDE
# The extension's.
SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_LAST_IMM, SEND_ONLY, SEND_ONLY_IMM = range(0xC0, 0xC6)
SEND_LAST_INV, SEND_ONLY_INV = INVALIDATING = 0xD6, 0xD7
SENDS = (*range(SEND_FIRST, SEND_ONLY_IMM + 1), *INVALIDATING)
READ_FIRST, READ_MIDDLE, READ_LAST, READ_ONLY = READ_RESPONSES = range(0xCD, 0xD1)
READ_REQUEST, ATOMIC_RESPONSE, ERROR_RESPONSE = 0xCC, 0xD2, 0xD5
CMP_SWAP, FETCH_ADD = ATOMICS = 0xD3, 0xD4
DATAGRAM, DATAGRAM_IMM = DATAGRAMS = 0xDA, 0xDB
DATAGRAM_ACK = 0xDF
RESPONSES = (*READ_RESPONSES, ATOMIC_RESPONSE, ERROR_RESPONSE)
EXTENSION = (*SENDS, READ_REQUEST, *ATOMICS, *RESPONSES, *DATAGRAMS, DATAGRAM_ACK)
WITH_IMM = (LAST_IMM, ONLY_IMM, SEND_LAST_IMM, SEND_ONLY_IMM, DATAGRAM_IMM)

# AETH syndromes.
ACKED, NAK_INVALID, NAK_ACCESS, NAK_OPERATION = 0x1F, 0x61, 0x62, 0x63
# NACK reasons.
TRIMMED, TRIMMED_LASTHOP, NO_BITMAP, NO_PKT_BUFFER = 0x01, 0x02, 0x06, 0x07
NO_RESOURCE, PSN_OOR_WINDOW, UNEXP_EVENT = 0x0A, 0x0B, 0x19
# Endpoint operations.
PORT_STATUS, EV_PROBE = 0, 1
# A SACK's m field.
SKIP_ONCE, ALWAYS_SKIP = 1, 2
NOT_ECT, ECT0, CE = 0, 2, 3
PROTO_UDP, PROTO_IPV6, PROTO_ROUTING = 17, 41, 43


def bits(**widths):
    return [BitField(name, 0, width) for name, width in widths.items()]


def addresses(size):
    return [StrFixedLenField(name, bytes(size), size) for name in ("src", "dst")]


class IPv4(Packet):
    size = 20
    fields_desc = [BitField("version", 4, 4), BitField("words", 5, 4), *bits(dscp=6, ecn=2),
                   ShortField("length", None), ShortField("id", 0),
                   ShortField("fragmenting", 0x4000), ByteField("hops", 64),
                   ByteField("next", PROTO_UDP), ShortField("checksum", None), *addresses(4)]


class IPv6(Packet):
    size = 40
    fields_desc = [BitField("version", 6, 4), *bits(dscp=6, ecn=2, label=20),
                   ShortField("length", None), ByteField("next", PROTO_UDP),
                   ByteField("hops", 64), *addresses(16)]


class SRH(Packet):
    size = 24
    fields_desc = [ByteField("next", PROTO_IPV6), ByteField("length", 2), ByteField("type", 4),
                   *bits(segments_left=8, last_entry=8, flags_and_tag=24),
                   StrFixedLenField("segment", bytes(16), 16)]


class UDP(Packet):
    size = 8
    fields_desc = [ShortField("sport", 0), ShortField("dport", UDP_PORT),
                   ShortField("length", None), ShortField("checksum", 0)]


class BTH(Packet):
    size = 12
    fields_desc = [ByteField("opcode", 0), *bits(se=1, migreq=1), BitField("pad", None, 2),
                   *bits(tver=4), ShortField("pkey", 0xFFFF),
                   *bits(reserved_masked=8, dqp=24, ar=1, reserved1=1, rtx=1, ts=1, reserved2=3,
                         rsp=1, psn=24)]


class METH(Packet):
    size = 4
    fields_desc = [ShortField("rqmsn", 0), ShortField("msn", 0)]


class TSETH(Packet):
    size = 4
    fields_desc = [ShortField("timestamp", 0), *bits(tsr=1, reserved_ts=11, ftype=4)]


class RETH(Packet):
    size = 16
    fields_desc = [LongField("va", 0), IntField("rkey", 0), IntField("dmalen", 0)]


class ImmDt(Packet):
    size = 4
    fields_desc = [IntField("value", 0)]


class AETH(Packet):
    size = 4
    fields_desc = [ByteField("syndrome", ACKED), *bits(msn=24)]


class SETH(Packet):
    """With pr set, ack_offset holds the probe's id."""
    size = 28
    fields_desc = [*bits(reserved1=9, m=2, reserved2=3, pr=1, reserved3=1),
                   SignedShortField("ack_offset", 0), IntField("entropy", 0),
                   ShortField("spdcid", 0), ShortField("dpdcid", 0),
                   *bits(grown_mpr=8, cack_psn=24, cc_type=4, cc_fl=4), ByteField("mpr", 0),
                   SignedShortField("sack_offset", 0), LongField("bitmap", 0)]


class CCState(Packet):
    size = 8
    fields_desc = [ShortField("timestamp", 0),
                   *bits(reserved=1, ooo_count=15, restore_cwnd=1, penalty=7, rcvd_bytes=24)]


class NETH(Packet):
    size = 20
    fields_desc = [ShortField("reserved1", 0), ByteField("reason", 0), ByteField("vendor", 0),
                   IntField("entropy", 0), ShortField("spdcid", 0), ShortField("dpdcid", 0),
                   *bits(reserved2=8, nack_psn=24), BitField("cc_type", 2, 4),
                   *bits(cc_fl=4, reserved3=8), ShortField("timestamp", 0)]


class PETH(Packet):
    size = 16
    fields_desc = [*bits(reserved1=24, vendor=8), ShortField("probe_id", 0),
                   ShortField("reserved2", 0), ShortField("spdcid", 0), ShortField("dpdcid", 0),
                   *TSETH.fields_desc]


class ERTH(Packet):
    size = 16
    fields_desc = [*bits(reserved1=14, op=2, reserved2=8, vendor=8), IntField("ports", 0),
                   IntField("reserved3", 0), *TSETH.fields_desc]


class EETH(Packet):
    size = 36
    fields_desc = [*bits(reserved1=12, op=2, reserved2=210), ShortField("timestamp", 0),
                   *bits(reserved3=48)]


class OETH(Packet):
    size = 8
    fields_desc = [IntField("offset", 0), IntField("length", 0)]


class IETH(Packet):
    size = 4
    fields_desc = [IntField("rkey", 0)]


class Operands(Packet):
    size = 16
    fields_desc = [LongField("swap_add", 0), LongField("compare", 0)]


class Original(Packet):
    size = 8
    fields_desc = [LongField("value", 0)]


class DETH(Packet):
    size = 20
    fields_desc = [IntField("qkey", 0), *bits(reserved1=8, sqp=24, reserved2=8, dqp=24),
                   LongField("id", 0)]


class Acked(Packet):
    size = 8
    fields_desc = [LongField("id", 0)]


# What lies between the METH or TSETH of a data packet and its immediate or payload.
DATA_HEADERS = {**dict.fromkeys((*WRITES, READ_REQUEST), [RETH]),
                **dict.fromkeys((*SENDS, *READ_RESPONSES), [OETH]),
                **dict.fromkeys(INVALIDATING, [OETH, IETH]),
                **dict.fromkeys(ATOMICS, [RETH, Operands]),
                ATOMIC_RESPONSE: [Original], ERROR_RESPONSE: []}
CONTROL_HEADERS = {ACK: [AETH], SACK: [SETH, CCState], NACK: [NETH], PROBE: [PETH],
                   ENDPOINT_REQUEST: [ERTH], ENDPOINT_RESPONSE: [EETH], DATAGRAM_ACK: [Acked]}


def psn_distance(psn, base):
    """How far psn is ahead of base; negative if it is behind."""
    return (psn - base + PSN_SPACE // 2) % PSN_SPACE - PSN_SPACE // 2


def signed16(value):
    return (value + 0x8000) % 0x10000 - 0x8000


def ip_size(raw):
    return IPv4.size if raw[0] >> 4 == 4 else IPv6.size


def ip_checksum(header):
    """Of an IPv4 header; 0 if it holds the right one already."""
    return -int.from_bytes(header, "big") % 0xFFFF


def icrc(raw):
    """Of everything from the inner IP header to the last pad byte."""
    masked = bytearray(raw)
    udp = ip_size(raw)
    if udp == IPv4.size:
        variant = [1, 8, 10, 11]
    else:
        masked[0] |= 0x0F
        variant = [1, 2, 3, 7]
    for offset in (*variant, udp + 6, udp + 7, udp + UDP.size + 4):
        masked[offset] = 0xFF
    return zlib.crc32(b"\xff" * 8 + masked).to_bytes(ICRC_SIZE, "little")


def put_ip(ip, carried):
    """The bytes of an IP header that has this many after it."""
    if ip.length is None:
        ip.length = carried + (ip.size if ip.version == 4 else 0)
    if isinstance(ip, IPv4):
        ip.checksum = 0
        ip.checksum = ip_checksum(bytes(ip))
    return bytes(ip)


def encode(ip, udp, bth, *headers, payload=b""):
    """Fills in the lengths and the pad count that were left as None."""
    if bth.pad is None:
        bth.pad = -len(payload) % 4
        payload += bytes(bth.pad)
    body = b"".join(map(bytes, (bth, *headers))) + payload
    length = UDP.size + len(body) + ICRC_SIZE
    if udp.length is None:
        udp.length = length
    raw = put_ip(ip, length) + bytes(udp) + body
    return raw + icrc(raw)


def encapsulate(raw, source, destination, srh=None):
    inner = IPv6(raw[:IPv6.size])
    carried = (bytes(srh) if srh else b"") + raw
    outer = IPv6(src=source, dst=destination, dscp=inner.dscp, ecn=inner.ecn, label=inner.label,
                 next=PROTO_ROUTING if srh else PROTO_IPV6)
    return put_ip(outer, len(carried)) + carried


def rewrite(raw, **fields):
    """Changes the outermost IP header, as a switch would."""
    size = ip_size(raw)
    ip = (IPv4 if size == IPv4.size else IPv6)(raw[:size])
    for name, value in fields.items():
        setattr(ip, name, value)
    return put_ip(ip, len(raw) - size) + raw[size:]


def trim(raw, keep, dscp):
    """Keeps so many bytes after the outermost IP header."""
    return rewrite(raw[:ip_size(raw) + keep], dscp=dscp, length=None)


class Decoded:
    """A whole packet. Each header is a member, such as seth, which is None if it is absent.

    Raises ValueError unless the headers that the opcode calls for are there, or the
    packet is data that is shorter than its UDP length: then cut is true.
    """

    outer = srh = meth = tseth = reth = immdt = aeth = seth = ccstate = None
    neth = peth = erth = eeth = oeth = ieth = operands = original = deth = acked = None

    def __init__(self, raw):
        self.raw = self._rest = raw
        self.headers = []
        self._decode_ip()
        self.inner = raw[len(raw) - len(self._rest) - self.ip.size:]
        self.size = len(self._rest)
        self._take(UDP)
        self._take(BTH)
        self.opcode, self.psn = self.bth.opcode, self.bth.psn
        self.cut = self.opcode in DATA_HEADERS and self.udp.length > self.size
        for layer in self._layers():
            if self.cut and len(self._rest) < layer.size:
                break
            self._take(layer)
        self.payload = self.padding = self.icrc = b""
        if not self.cut:
            self._decode_tail()

    def _take(self, layer, name=None):
        if len(self._rest) < layer.size:
            raise ValueError(f"no room for the {layer.__name__} in {self.raw.hex()}")
        header = layer(self._rest[:layer.size])
        self._rest = self._rest[layer.size:]
        self.headers.append(header)
        setattr(self, name or layer.__name__.lower(), header)
        return header

    def _decode_ip(self):
        ip = self._take(IPv4 if ip_size(self.raw) == IPv4.size else IPv6, "ip")
        if ip.next != PROTO_UDP:
            self.outer = ip
            if ip.next == PROTO_ROUTING:
                self._take(SRH)
            self._take(IPv6, "ip")

    def _layers(self):
        if self.opcode in CONTROL_HEADERS:
            return CONTROL_HEADERS[self.opcode]
        immediate = [ImmDt] * (self.opcode in WITH_IMM)
        if self.opcode in DATAGRAMS:
            return [DETH, *immediate]
        if self.opcode not in DATA_HEADERS:
            raise ValueError(f"no opcode of MRC's in {self.raw.hex()}")
        return [METH, *[TSETH] * self.bth.ts, *DATA_HEADERS[self.opcode], *immediate]

    def _decode_tail(self):
        end = len(self._rest) - ICRC_SIZE - self.bth.pad
        if end < 0:
            raise ValueError(f"no room for the pad and the ICRC in {self.raw.hex()}")
        self.payload, self.padding = self._rest[:end], self._rest[end:-ICRC_SIZE]
        self.icrc = self._rest[-ICRC_SIZE:]

    @property
    def ev(self):
        label = self.ip.label & 0xFFFF if self.ip.version == 6 else 0
        return label << 16 | self.udp.sport

    @property
    def nominal_size(self):
        return self.udp.length + NOMINAL_HEADER_SIZE

    @property
    def stamp(self):
        """The header that holds a request's timestamp, if it has one."""
        header = self.tseth or self.peth or self.erth
        return header if header and header.ftype == 1 else None

    def bitmap(self):
        """A SACK's 64 PSNs, each with whether it has arrived."""
        base, bitmap = self.seth.cack_psn + self.seth.sack_offset, self.seth.bitmap
        return {(base + bit) % PSN_SPACE: bool(bitmap >> bit & 1) for bit in range(64)}

    def __repr__(self):
        words = []
        for header in self.headers:
            words.append(type(header).__name__)
            words += [f"{name}={value:#x}" for name, value in header.fields.items()
                      if isinstance(value, int) and value]
        return f"{' '.join(words)} +{len(self.payload)}"
