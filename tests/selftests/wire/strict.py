# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What must hold for every packet that the driver sends, whatever came before it."""
from types import SimpleNamespace

import codec as c
from tap import has, same

# The driver's defaults.
DSCP = SimpleNamespace(no_trim=0, trimmable=26, retransmit=27, control=48, trimmed=49,
                       trimmed_lasthop=50)
TRIM_REASONS = {DSCP.trimmed: c.TRIMMED, DSCP.trimmed_lasthop: c.TRIMMED_LASTHOP}
NACK_REASONS = (c.TRIMMED, c.TRIMMED_LASTHOP, c.NO_BITMAP, c.NO_PKT_BUFFER, c.NO_RESOURCE,
                c.PSN_OOR_WINDOW, c.UNEXP_EVENT)
ONLY = (c.ONLY, c.ONLY_IMM, c.SEND_ONLY, c.SEND_ONLY_IMM, c.SEND_ONLY_INV, c.READ_ONLY)
STARTING = (*ONLY, c.FIRST, c.SEND_FIRST, c.READ_FIRST)
ENDING = (*ONLY, c.LAST, c.LAST_IMM, c.SEND_LAST, c.SEND_LAST_IMM, c.SEND_LAST_INV, c.READ_LAST)


def check_envelope(packet):
    ip = packet.ip
    if ip.version == 4:
        has(ip, words=5, length=len(packet.inner), fragmenting=0x4000)
        same(c.ip_checksum(packet.inner[:ip.size]), 0, "the IPv4 checksum's remainder")
    else:
        has(ip, version=6, length=packet.size)
        same(ip.label >> 16, 0, "the top of the flow label")
    has(packet.udp, dport=c.UDP_PORT, checksum=0)
    has(packet.bth, tver=0, migreq=0, pkey=0xFFFF)
    for header in packet.headers:
        for name, value in header.fields.items():
            if name == "vendor" and value and packet.neth and packet.neth.reason == c.NO_RESOURCE:
                same(value & ~0x1F, c.RNR_TAG, "the tag of an RNR timer")
            elif name == "vendor" and value and packet.peth:
                assert 1 <= value - c.WINDOW_TAG <= 8, "a probe's mark asks for no window"
            elif name.startswith("reserved") or name in ("vendor", "cc_fl"):
                same(value, 0, f"{type(header).__name__}.{name}")

    trim_nack = packet.neth and packet.neth.reason in TRIM_REASONS.values()
    if not trim_nack and not packet.cut:
        has(packet.udp, length=packet.size)
    if not packet.cut:
        same(packet.padding, bytes(-len(packet.payload) % 4), "the padding")
        same(packet.icrc, c.icrc(packet.inner[:-c.ICRC_SIZE]), "the ICRC")


def check_class(packet, trimmable):
    """As it leaves a host, before any switch has marked or trimmed it."""
    if packet.meth and packet.bth.rtx:
        # Where trims are not NACKed, only the class that is never trimmed is safe.
        has(packet.ip, ecn=c.ECT0)
        assert packet.ip.dscp in (DSCP.retransmit, *[DSCP.no_trim] * (not trimmable))
    elif packet.meth or packet.peth:
        has(packet.ip, ecn=c.ECT0, dscp=DSCP.trimmable if trimmable else DSCP.no_trim)
    elif packet.deth:
        has(packet.ip, ecn=c.NOT_ECT, dscp=DSCP.no_trim)
    elif not packet.erth or packet.erth.op != c.EV_PROBE:
        has(packet.ip, ecn=c.NOT_ECT, dscp=DSCP.control)


def check_pure(packet):
    """For a capture in which no program has used the extension."""
    assert packet.opcode not in c.EXTENSION, "an opcode of the extension"
    has(packet.bth, rsp=0)


def check_cut(packet, total, pmtu):
    """Of a packet of a WRITE, a SEND or a READ response that has this many bytes in all."""
    size = len(packet.payload)
    if packet.oeth:
        same((packet.oeth.offset == 0, packet.oeth.offset + size == total),
             (packet.opcode in STARTING, packet.opcode in ENDING), "(starts, ends)")
        same(packet.oeth.offset % pmtu, 0, "the offset's remainder")
    if packet.opcode in STARTING and packet.opcode in ENDING:
        assert size == total <= pmtu
    else:
        assert total > pmtu
        same(size, (total - 1) % pmtu + 1 if packet.opcode in ENDING else pmtu, "the length")


def check_data(packet, pmtu):
    has(packet.bth, rsp=int(packet.opcode in c.RESPONSES))
    if packet.tseth:
        has(packet.tseth, ftype=1)
    if packet.opcode not in (*c.WITH_IMM, *c.INVALIDATING, c.SEND_LAST, c.SEND_ONLY):
        has(packet.bth, se=0)
    if packet.bth.rtx:
        has(packet.bth, ar=1)
    if packet.cut:
        return
    if packet.opcode not in (*c.WRITES, *c.SENDS):
        has(packet.meth, rqmsn=0)
    if packet.opcode in c.WRITES:
        check_cut(packet, packet.reth.dmalen, pmtu)
    elif packet.oeth:
        check_cut(packet, packet.oeth.length, pmtu)
    else:
        same(packet.payload, b"", "the payload")
    if packet.operands:
        has(packet.reth, dmalen=8)
    if packet.opcode == c.FETCH_ADD:
        has(packet.operands, compare=0)


def check_datagram(packet):
    has(packet.bth, dqp=c.DATAGRAM_QPN, ar=0, ts=0, rsp=0)
    assert packet.psn < 2048, "a datagram follows one that is no longer kept"
    if packet.acked:
        has(packet.bth, se=0, psn=0)
        same(packet.payload, b"", "an ACK's payload")


def check_control(packet):
    has(packet.bth, se=0, pad=0, ts=0)
    # An EV probe that measures a plane's MTU is padded with zeros.
    measures = packet.erth and packet.erth.op == c.EV_PROBE
    same(packet.payload, bytes(len(packet.payload) if measures else 0),
         "a control packet's payload")
    # The driver's probes use these two bits to ask for an ACK and for another return path.
    if not packet.peth:
        has(packet.bth, ar=0)
    if packet.opcode not in (c.SACK, c.NACK, c.PROBE):
        has(packet.bth, rtx=0)
    if header := packet.peth or packet.erth:
        assert header.ftype == 1 or header.ftype == header.tsr == header.timestamp == 0

    if packet.seth:
        has(packet.seth, cc_type=0, spdcid=packet.bth.dqp & 0xFFFF)
        same(packet.psn, 0 if packet.seth.pr else packet.seth.cack_psn, "a SACK's PSN")
        assert packet.seth.m in (0, c.SKIP_ONCE) and packet.seth.sack_offset >= 0
    elif packet.neth:
        has(packet.neth, cc_type=2, nack_psn=packet.psn, spdcid=packet.bth.dqp & 0xFFFF)
        assert packet.neth.reason in NACK_REASONS
    elif packet.aeth:
        assert packet.aeth.syndrome in (c.ACKED, c.NAK_INVALID, c.NAK_ACCESS, c.NAK_OPERATION)
    elif packet.peth:
        has(packet.bth, psn=0)
        has(packet.peth, dpdcid=packet.bth.dqp & 0xFFFF)
    else:
        has(packet.bth, dqp=c.ENDPOINT_QPN, rsp=0)
        assert packet.psn < 0x10000 and (packet.erth or packet.eeth).op <= c.EV_PROBE
        if packet.erth:
            # Planes are numbered from 1 to 16.
            allowed = 0x1FFFE if packet.erth.op == c.PORT_STATUS else 0
            same(packet.erth.ports & ~allowed, 0, "the mask of impossible ports")


def check(packet, pmtu):
    check_envelope(packet)
    if packet.meth:
        check_data(packet, pmtu)
    elif packet.deth or packet.acked:
        check_datagram(packet)
    else:
        check_control(packet)
