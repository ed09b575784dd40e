-- SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
--
-- A Wireshark dissector for MRC 1.0 and the extension of docs/extension.md. Copy it
-- to Wireshark's personal Lua plugins folder, or load it for one run:
--
--     tshark -X lua_script:mrc.lua -r capture.pcap
--
-- MRC shares its default UDP port with RoCEv2, whose packets are passed on.

local mrc = Proto("mrc", "Multipath Reliable Connection")

local DEFAULT_PORT = 4791
local UDP_SIZE, BTH_SIZE, ICRC_SIZE = 8, 12, 4
local PSN_SPACE = 2 ^ 24
local PROBE = 0xde

local syndromes = {
    [0x1f] = "ACK", [0x61] = "NAK Invalid Request", [0x62] = "NAK Remote Access Error",
    [0x63] = "NAK Remote Operational Error",
}
local marks = { [0] = "NONE", "SKIP_ONCE", "ALWAYS_SKIP", "reserved" }
local reasons = {
    [0x01] = "TRIMMED", [0x02] = "TRIMMED_LASTHOP", [0x06] = "NO_BITMAP", [0x07] = "NO_PKT_BUFFER",
    [0x0a] = "NO_RESOURCE", [0x0b] = "PSN_OOR_WINDOW", [0x19] = "UNEXP_EVENT",
}
local window_requests = { [0] = "none" }
for order, mpr in ipairs({ 2, 4, 8, 16, 32, 64, 128, 255 }) do
    window_requests[0xb0 + order] = "asks for MPR " .. mpr
end
local operations = { [0] = "port status update", "EV probe", [3] = "hello" }
local hello_kinds = { [0] = "none", [0x48] = "invitation to a hello", [0x49] = "offer",
                      [0x4a] = "question", [0x4b] = "answer" }

local fields = {}

local function define(name, kind, label, ...)
    fields[name] = ProtoField[kind]("mrc." .. name, label, ...)
    return fields[name]
end

-- Each row is { name, label, offset, bytes }, with any of mask, names, hex and signed.
local function header(name, label, size, rows)
    for _, row in ipairs(rows) do
        local kind = (row.signed and "int" or "uint") .. row[4] * 8
        row.field = define(name .. "." .. row[1], kind, row[2], row.hex and base.HEX or base.DEC,
                           row.names, row.mask)
    end
    return { field = define(name, "none", label), size = size, rows = rows }
end

-- The four bytes that are a TSETH also end a PETH and an ERTH.
local function with_timestamp(offset, rows)
    rows[#rows + 1] = { "timestamp", "Timestamp", offset, 2 }
    rows[#rows + 1] = { "tsr", "Private time units", offset + 2, 1, mask = 0x80 }
    rows[#rows + 1] = { "ftype", "Timestamp present", offset + 3, 1, mask = 0x0f }
    return rows
end

local meth = header("meth", "Message Extended Transport Header", 4, {
    { "rqmsn", "Receive queue MSN", 0, 2 },
    { "msn", "MSN", 2, 2 },
})
local tseth = header("tseth", "Timestamp Extended Transport Header", 4, with_timestamp(0, {}))
local reth = header("reth", "RDMA Extended Transport Header", 16, {
    { "va", "Address", 0, 8, hex = true },
    { "rkey", "Remote key", 8, 4, hex = true },
    { "dmalen", "Length of the message", 12, 4 },
})
local immdt = header("immdt", "Immediate Data", 4, { { "value", "Value", 0, 4, hex = true } })
local aeth = header("aeth", "ACK Extended Transport Header", 4, {
    { "syndrome", "Syndrome", 0, 1, hex = true, names = syndromes },
    { "msn", "Messages completed", 1, 3 },
})
local seth = header("seth", "SACK Extended Transport Header", 28, {
    { "m", "Path mark", 1, 1, mask = 0x60, names = marks },
    { "pr", "Answers a probe", 1, 1, mask = 0x02 },
    { "ack_offset", "Offset of the trigger, or probe id", 2, 2, signed = true },
    { "entropy", "Echoed EV", 4, 4, hex = true },
    { "spdcid", "Source PDC id", 8, 2 },
    { "dpdcid", "Destination PDC id", 10, 2 },
    { "grown_mpr", "Window that has grown, in 128 packets (extension)", 12, 1 },
    { "cack_psn", "Cumulative PSN", 13, 3 },
    { "cc_type", "CC type", 16, 1, mask = 0xf0 },
    { "cc_fl", "CC flags", 16, 1, mask = 0x0f },
    { "mpr", "Window, in 128 packets", 17, 1 },
    { "sack_offset", "Offset of the bitmap", 18, 2, signed = true },
    { "bitmap", "Bitmap", 20, 8, hex = true },
})
local ccstate = header("ccstate", "Congestion Control State", 8, {
    { "timestamp", "Echoed timestamp, or service time", 0, 2 },
    { "ooo_count", "Packets above the cumulative PSN", 2, 2, mask = 0x7fff },
    { "restore_cwnd", "Restore the window", 4, 1, mask = 0x80 },
    { "penalty", "Window penalty", 4, 1, mask = 0x7f },
    { "rcvd_bytes", "Received, in 256 bytes", 5, 3 },
})
local neth = header("neth", "NACK Extended Transport Header", 20, {
    { "reason", "Reason", 2, 1, hex = true, names = reasons },
    { "vendor", "Vendor information", 3, 1 },
    { "entropy", "Echoed EV", 4, 4, hex = true },
    { "spdcid", "Source PDC id", 8, 2 },
    { "dpdcid", "Destination PDC id", 10, 2 },
    { "nack_psn", "PSN", 13, 3 },
    { "cc_type", "CC type", 16, 1, mask = 0xf0 },
    { "cc_fl", "CC flags", 16, 1, mask = 0x0f },
    { "timestamp", "Echoed timestamp, or service time", 18, 2 },
})
local peth = header("peth", "Probe Extended Transport Header", 16, with_timestamp(12, {
    { "vendor", "Vendor information", 3, 1, names = window_requests },
    { "probe_id", "Probe id", 4, 2 },
    { "spdcid", "Source PDC id", 8, 2 },
    { "dpdcid", "Destination PDC id", 10, 2 },
}))
local erth = header("erth", "Endpoint Request Transport Header", 16, with_timestamp(12, {
    { "op", "Operation", 1, 1, mask = 0x03, names = operations },
    { "vendor", "Vendor information", 3, 1, names = hello_kinds },
    { "ports", "Ports that are up", 4, 4, hex = true },
}))
local eeth = header("eeth", "Endpoint Response Transport Header", 36, {
    { "op", "Operation", 1, 1, mask = 0x0c, names = operations },
    { "timestamp", "Echoed timestamp, or service time", 28, 2 },
})
local oeth = header("oeth", "Offset Extended Transport Header", 8, {
    { "offset", "Offset of this payload", 0, 4 },
    { "length", "Length of the message", 4, 4 },
})
local ieth = header("ieth", "Invalidate Extended Transport Header", 4, {
    { "rkey", "Remote key to invalidate", 0, 4, hex = true },
})
local operands = header("operands", "Atomic Operands", 16, {
    { "swap_add", "Value to swap in or add", 0, 8, hex = true },
    { "compare", "Value to compare with", 8, 8, hex = true },
})
local original = header("original", "Original Value", 8, { { "value", "Value", 0, 8, hex = true } })
local deth = header("deth", "Datagram Extended Transport Header", 20, {
    { "qkey", "Queue key", 0, 4, hex = true },
    { "sqp", "Source QP", 5, 3 },
    { "dqp", "Destination QP", 9, 3 },
    { "id", "Id", 12, 8, hex = true },
})
local acked = header("acked", "Acknowledged Datagram", 8, { { "id", "Id", 0, 8, hex = true } })

-- A data packet takes a PSN. Its headers follow a METH, and perhaps a TSETH.
local function data(name, ...)
    return { name = name, headers = { ... }, is_data = true, is_padded = true }
end

local function datagram(name, ...)
    return { name = name, headers = { ... }, is_padded = true }
end

local function control(name, ...)
    return { name = name, headers = { ... } }
end

local packets = {
    [0xc6] = data("WRITE First", reth),
    [0xc7] = data("WRITE Middle", reth),
    [0xc8] = data("WRITE Last", reth),
    [0xc9] = data("WRITE Last with Imm", reth, immdt),
    [0xca] = data("WRITE Only", reth),
    [0xcb] = data("WRITE Only with Imm", reth, immdt),
    [0xd1] = control("ACK", aeth),
    [0xd8] = control("Endpoint request", erth),
    [0xd9] = control("Endpoint response", eeth),
    [0xdc] = control("SACK", seth, ccstate),
    [0xdd] = control("NACK", neth),
    [PROBE] = control("Reliability probe", peth),
}
-- It has all the opcodes that MRC 1.0 reserves.
local extension = {
    [0xc0] = data("SEND First", oeth),
    [0xc1] = data("SEND Middle", oeth),
    [0xc2] = data("SEND Last", oeth),
    [0xc3] = data("SEND Last with Imm", oeth, immdt),
    [0xc4] = data("SEND Only", oeth),
    [0xc5] = data("SEND Only with Imm", oeth, immdt),
    [0xcc] = data("READ Request", reth),
    [0xcd] = data("READ Response First", oeth),
    [0xce] = data("READ Response Middle", oeth),
    [0xcf] = data("READ Response Last", oeth),
    [0xd0] = data("READ Response Only", oeth),
    [0xd2] = data("Atomic Response", original),
    [0xd3] = data("Compare and Swap", reth, operands),
    [0xd4] = data("Fetch and Add", reth, operands),
    [0xd5] = data("Error Response"),
    [0xd6] = data("SEND Last with Invalidate", oeth, ieth),
    [0xd7] = data("SEND Only with Invalidate", oeth, ieth),
    [0xda] = datagram("Datagram", deth),
    [0xdb] = datagram("Datagram with Imm", deth, immdt),
    [0xdf] = control("Datagram ACK", acked),
}
for opcode, packet in pairs(extension) do
    packets[opcode] = packet
end
local opcodes = {}
for opcode, packet in pairs(packets) do
    opcodes[opcode] = packet.name
end

local bth = header("bth", "Base Transport Header", BTH_SIZE, {
    { "opcode", "Opcode", 0, 1, hex = true, names = opcodes },
    { "se", "Solicited event", 1, 1, mask = 0x80 },
    { "migreq", "Migration request", 1, 1, mask = 0x40 },
    { "pad", "Pad count", 1, 1, mask = 0x30 },
    { "tver", "Header version", 1, 1, mask = 0x0f },
    { "pkey", "Partition key", 2, 2, hex = true },
    { "dqp", "Destination QP", 5, 3 },
    { "ar", "Acknowledgement request", 8, 1, mask = 0x80 },
    { "rtx", "Retransmission", 8, 1, mask = 0x20 },
    { "ts", "TSETH follows", 8, 1, mask = 0x10 },
    { "rsp", "Response channel", 8, 1, mask = 0x01 },
    { "psn", "PSN", 9, 3 },
})

define("seth.received", "string", "Received above the cumulative PSN")
define("payload", "bytes", "Payload")
define("icrc", "uint32", "ICRC", base.HEX)
define("trimmed", "uint16", "Trimmed; original UDP length")
mrc.fields = fields

local too_short = ProtoExpert.new("mrc.too_short", "The packet ends within its headers",
                                  expert.group.MALFORMED, expert.severity.ERROR)
local reserved = ProtoExpert.new("mrc.reserved_opcode", "MRC 1.0 reserves the opcode",
                                 expert.group.PROTOCOL, expert.severity.CHAT)
mrc.experts = { too_short, reserved }

mrc.prefs.port = Pref.uint("UDP port", DEFAULT_PORT, "The destination port of MRC packets")

local udp_length = Field.new("udp.length")
local udp_ports = DissectorTable.get("udp.port")
local port, displaced

local function headers_of(packet, has_timestamp)
    if not packet.is_data then
        return packet.headers
    end
    local headers = has_timestamp and { meth, tseth } or { meth }
    for _, layout in ipairs(packet.headers) do
        headers[#headers + 1] = layout
    end
    return headers
end

-- The PSNs that a SACK's bitmap reports, as runs such as "5-9,11".
local function received_runs(range)
    local cack, offset = range(13, 3):uint(), range(18, 2):int()
    local runs, first = {}, nil
    local function psn(bit)
        return string.format("%d", (cack + offset + bit) % PSN_SPACE)
    end

    for bit = 0, 64 do
        local set = bit < 64 and offset + bit > 0 and range(20, 8):bitfield(63 - bit, 1) == 1
        if set then
            first = first or bit
        elseif first then
            runs[#runs + 1] = first == bit - 1 and psn(first) or psn(first) .. "-" .. psn(bit - 1)
            first = nil
        end
    end
    return table.concat(runs, ",")
end

local function named(names, value)
    return names[value] or string.format("0x%02x", value)
end

-- What the Info column says of a header.
local summaries = {
    [bth] = function(range)
        return string.format("%s QP=%d PSN=%d%s%s%s", named(opcodes, range(0, 1):uint()),
                             range(5, 3):uint(), range(9, 3):uint(),
                             range(8, 1):bitfield(0, 1) == 1 and " AR" or "",
                             range(8, 1):bitfield(2, 1) == 1 and " rtx" or "",
                             range(8, 1):bitfield(7, 1) == 1 and " rsp" or "")
    end,
    [oeth] = function(range)
        return string.format(" at %.0f of %.0f", range(0, 4):uint(), range(4, 4):uint())
    end,
    [deth] = function(range)
        return string.format(" from QP %d to QP %d id=%s", range(5, 3):uint(), range(9, 3):uint(),
                             range(12, 8):uint64():tohex())
    end,
    [acked] = function(range) return " id=" .. range:uint64():tohex() end,
    [aeth] = function(range)
        return string.format(" %s MSN=%d", named(syndromes, range(0, 1):uint()), range(1, 3):uint())
    end,
    [seth] = function(range, tree)
        local runs, mark = received_runs(range), range(1, 1):bitfield(1, 2)
        tree:add(fields["seth.received"], range(20, 8), runs):set_generated()
        return string.format(" cack=%d%s%s", range(13, 3):uint(), runs ~= "" and " +" .. runs or "",
                             mark ~= 0 and " " .. marks[mark] or "")
    end,
    [neth] = function(range) return " " .. named(reasons, range(2, 1):uint()) end,
    [erth] = function(range) return " " .. named(operations, range(1, 1):bitfield(6, 2)) end,
    [eeth] = function(range) return " " .. named(operations, range(1, 1):bitfield(4, 2)) end,
}

-- Returns the offset after the headers, or nil if the packet ends before.
local function add_headers(tvb, pinfo, tree, offset, headers)
    for _, layout in ipairs(headers) do
        if offset + layout.size > tvb:len() then
            return nil
        end
        local range = tvb(offset, layout.size)
        local subtree = tree:add(layout.field, range)
        for _, row in ipairs(layout.rows) do
            subtree:add(row.field, range(row[3], row[4]))
        end
        if summaries[layout] then
            pinfo.cols.info:append(summaries[layout](range, subtree))
        end
        offset = offset + layout.size
    end
    return offset
end

-- The capture may have kept less than the packet had.
local function add_tail(tvb, tree, offset, pad)
    local icrc = tvb:reported_len() - ICRC_SIZE
    local payload = math.min(icrc - pad, tvb:len()) - offset

    if icrc - pad < offset then
        tree:add_proto_expert_info(too_short)
        return
    end
    if payload > 0 then
        tree:add(fields.payload, tvb(offset, payload))
    end
    if icrc + ICRC_SIZE <= tvb:len() then
        tree:add_le(fields.icrc, tvb(icrc, ICRC_SIZE))
    end
end

function mrc.dissector(tvb, pinfo, root)
    if tvb:len() == 0 or tvb(0, 1):bitfield(0, 3) ~= 6 then
        return displaced and displaced:call(tvb, pinfo, root) or 0
    end

    local opcode, lengths = tvb(0, 1):uint(), { udp_length() }
    local packet = packets[opcode]
    local claimed = lengths[#lengths].value
    local trimmed = (packet.is_data or opcode == PROBE) and claimed > UDP_SIZE + tvb:reported_len()
    local tree = root:add(mrc, tvb())

    pinfo.cols.protocol = "MRC"
    pinfo.cols.info = ""
    local offset = add_headers(tvb, pinfo, tree, 0, { bth })
    offset = offset and add_headers(tvb, pinfo, tree, offset,
                                    headers_of(packet, tvb(8, 1):bitfield(3, 1) == 1))

    if extension[opcode] then
        tree:add_proto_expert_info(reserved)
    end
    if trimmed then
        tree:add(fields.trimmed, claimed):set_generated()
        pinfo.cols.info:append(" [trimmed]")
    elseif offset then
        add_tail(tvb, tree, offset, packet.is_padded and tvb(1, 1):bitfield(2, 2) or 0)
    elseif tvb:len() == tvb:reported_len() then
        tree:add_proto_expert_info(too_short)
    end
    return tvb:len()
end

local function claim_port()
    if displaced then
        udp_ports:add(port, displaced)
    elseif port then
        udp_ports:remove(port, mrc)
    end
    port = mrc.prefs.port
    displaced = udp_ports:get_dissector(port)
    udp_ports:add(port, mrc)
end

mrc.prefs_changed = claim_port
claim_port()
