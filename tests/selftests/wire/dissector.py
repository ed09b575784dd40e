#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
"""Holds tshark with our dissector to the scapy decoder, field by field."""
import contextlib
import functools
import os
import socket
import struct
import subprocess
import tempfile

import codec as c
import tap
from network import inside, mrc_packet_of, packet_socket, shell
from tap import same
from vectors import EXAMPLES, KNOWN, example, request

LINKTYPE_RAW_IP = 101
HEADERS = (c.BTH, c.METH, c.TSETH, c.RETH, c.ImmDt, c.AETH, c.SETH, c.CCState, c.NETH, c.PETH,
           c.ERTH, c.EETH, c.OETH, c.IETH, c.Operands, c.Original, c.DETH, c.Acked)
FIELDS = [(header.__name__.lower(), field.name) for header in HEADERS
          for field in header.fields_desc if not field.name.startswith("reserved")]
COLUMNS = [*(f"mrc.{header}.{name}" for header, name in FIELDS), "mrc.seth.received",
           "mrc.payload", "mrc.icrc", "mrc.trimmed", "mrc.too_short", "mrc.reserved_opcode",
           "_ws.lua.error", "frame.protocols", "_ws.col.Info"]

# A slow spine trims and marks, and its jitter leaves holes for the bitmaps to show.
TRANSFER = """
    mrc-fabric wire --planes 1 --spines 1 --rate 10gbit --queue 2 --trim
    mrc-fabric degrade p1s0 --rate 1mbit --delay 2ms --jitter 2ms
"""
MRCPERF = """
    . /run/mrc-lab/env
    ip netns exec h1 mrcperf server -q -d mrc1 >/dev/null &
    ip netns exec h0 mrcperf client $MRC_MGMT_1 -q -d mrc0 --mtu 1024 --size 30001 --count 2 \
        >/dev/null
    wait $!
"""

suite = tap.Suite()


def capture():
    shell(TRANSFER)
    with inside("h1"):
        port = packet_socket()
    shell(MRCPERF)
    with port, contextlib.suppress(BlockingIOError):
        while True:
            if raw := mrc_packet_of(port.recv(8192, socket.MSG_DONTWAIT)):
                yield raw


def extension_packets():
    """Each data packet with a TSETH, whole and trimmed, and an immediate in a datagram."""
    def filled(layer):
        return layer(bytes(range(0x81, 0x81 + layer.size)))

    for opcode in sorted({*c.EXTENSION} & {*c.DATA_HEADERS}):
        layers = [c.METH, c.TSETH, *c.DATA_HEADERS[opcode], *[c.ImmDt] * (opcode in c.WITH_IMM)]
        raw = c.encode(*request(1, 26), c.BTH(opcode=opcode, ts=1, rsp=int(opcode in c.RESPONSES)),
                       *map(filled, layers), payload=b"hello" * (c.OETH in layers))
        yield from (raw, c.trim(raw, 24, 49))
    yield c.encode(*request(1, 0), c.BTH(opcode=c.DATAGRAM_IMM, dqp=1), filled(c.DETH),
                   filled(c.ImmDt), payload=b"hello")


def odd_packets():
    def with_opcode(raw, opcode):
        return raw[:c.IPv6.size + c.UDP.size] + bytes([opcode]) + raw[c.IPv6.size + c.UDP.size + 1:]

    write, sack = (bytes.fromhex(KNOWN[name]) for name in ("WRITE Only", "SACK"))
    return [with_opcode(write, 0x0A),
            *(c.rewrite(raw[:size], length=None) for raw in (sack, example("Datagram ACK"))
              for size in range(49, len(raw)))]


@functools.cache
def dissected():
    """Each group's packets with tshark's columns for them. It starts slowly, so it runs once."""
    groups = {"known": [bytes.fromhex(text) for text in KNOWN.values()],
              "examples": list(map(example, EXAMPLES)), "extension": list(extension_packets()),
              "captured": list(capture()), "odd": odd_packets()}
    with tempfile.NamedTemporaryFile(suffix=".pcap") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, LINKTYPE_RAW_IP))
        for raw in sum(groups.values(), []):
            file.write(struct.pack("<IIII", 0, 0, len(raw), len(raw)) + raw)
        file.flush()
        os.chmod(file.name, 0o644)
        # Newer releases run no script for root.
        output = subprocess.run(["tshark", "-n", "-X", "lua_script:tools/wireshark/mrc.lua", "-r",
                                 file.name, "-T", "fields", *(f"-e{name}" for name in COLUMNS)],
                                user=65534, group=65534, env={**os.environ, "HOME": "/"},
                                stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = (dict(zip(COLUMNS, line.split("\t"), strict=True)) for line in output.splitlines())
    return {name: [(raw, next(rows)) for raw in packets] for name, packets in groups.items()}


def psns_in(runs):
    for run in filter(None, runs.split(",")):
        first, last = int(run.split("-")[0]), int(run.split("-")[-1])
        yield from ((first + i) % c.PSN_SPACE for i in range(c.psn_distance(last, first) + 1))


def compare(raw, row):
    packet = c.Decoded(raw)
    for header, name in FIELDS:
        text, decoded = row[f"mrc.{header}.{name}"], getattr(packet, header)
        same(int(text, 0) if text else None, decoded and getattr(decoded, name),
             f"{header}.{name} of {packet}")
    same(row["mrc.payload"], packet.payload.hex(), f"the payload of {packet}")
    same(row["mrc.icrc"], packet.icrc and f"0x{packet.icrc[::-1].hex()}" or "", "the ICRC")
    same(row["mrc.trimmed"], str(packet.udp.length) if packet.cut else "", "the trimmed length")
    same(row["mrc.too_short"] + row["_ws.lua.error"], "", f"the complaint about {packet}")
    same(bool(row["mrc.reserved_opcode"]), packet.opcode in c.EXTENSION, "the extension's mark")
    if packet.seth:
        same(list(psns_in(row["mrc.seth.received"])),
             [psn for psn, arrived in packet.bitmap().items()
              if arrived and c.psn_distance(psn, packet.seth.cack_psn) > 0], "the bitmap")
    return packet


@suite.case
def known_packets(_):
    """every header of the known packets, SRv6 ones included, has the decoder's values"""
    packets = [compare(raw, row) for raw, row in dissected()["known"] + dissected()["examples"]]
    same({type(header) for packet in packets for header in packet.headers} & {*HEADERS}, {*HEADERS},
         "the set of headers compared")


@suite.case
def extension(_):
    """so has each packet of the extension, whole and trimmed"""
    rows = dissected()["extension"] + dissected()["examples"]
    same({compare(raw, row).opcode for raw, row in rows}, {*c.EXTENSION, c.ACK}, "the opcodes")


@suite.case
def summaries(_):
    """the summary of a packet shows its channel, its place in its message, and a datagram's id"""
    info = {name: row["_ws.col.Info"] for name, (_, row) in zip(EXAMPLES, dissected()["examples"])}
    same(info["READ Response Last"], "READ Response Last QP=273 PSN=257 AR rsp at 256 of 260")
    same(info["ACK of responses"], "ACK QP=546 PSN=258 rsp ACK MSN=2")
    same(info["Datagram"], "Datagram QP=1 PSN=0 from QP 273 to QP 546 id=0123456789abcdef")
    same(info["Datagram ACK"], "Datagram ACK QP=1 PSN=0 rtx id=0123456789abcdef")


@suite.case
def captured_packets(_):
    """so has a capture of a transfer through a switch that trims"""
    packets = [compare(raw, row) for raw, row in dissected()["captured"]]
    assert {c.FIRST, c.MIDDLE, c.LAST_IMM, c.ACK, c.SACK, c.NACK} <= {p.opcode for p in packets}
    assert any(packet.cut for packet in packets), "nothing was trimmed"


@suite.case
def odd_ones(_):
    """RoCE is passed on, and short packets are flagged without an error"""
    roce, *short = (row for _, row in dissected()["odd"])
    assert "infiniband" in roce["frame.protocols"] and not roce["mrc.bth.opcode"], roce
    for row in short:
        assert row["mrc.too_short"] and not row["_ws.lua.error"], row


tap.require_lab()
tap.run([suite], None, lambda: [])
