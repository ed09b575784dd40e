# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
# After a change, run scripts/generate-netlink. Lists only grow, and only at the end.
#
# ynl's schema has no place for units, defaults or help. So lines that start with "#+" are comments
# to ynl, and YAML to the generators in scripts/netlink, each of which explains the keys it reads.
# A default never changes, because it is also what a configuration file means by leaving a key out.

name: mrc
protocol: genetlink
uapi-header: linux/mrc_netlink.h

doc: |
  Administration of MRC devices. A request reaches the devices that the RDMA
  subsystem shows in the sender's network namespace. Anyone may read. A change
  needs CAP_NET_ADMIN over the namespace of the device's netdev, and one that is
  refused changes nothing. Attribute 1 of every message names the device.

  A set creates its object if need be, and changes only the attributes given.
  Times are in nanoseconds, ratios have 16 fractional bits, and IPv4 addresses
  are mapped into IPv6.

#+ limits:
#+   name-size: { value: 64, driver: IB_DEVICE_NAME_MAX }
#+   ev-size: { value: 32, driver: MRC_EV_BYTES }
#+   ratio-one: { value: &one 65536, driver: MRC_NSCC_ONE }
#+   max-planes: { value: 16, driver: MRC_MAX_PLANES }
#+   max-fields: { value: &max-fields 16, driver: MRC_MAX_EV_FIELDS }
#+   max-patches: { value: &max-patches 16, driver: MRC_MAX_PATCHES }
#+   max-evs: { value: &max-evs 4096, driver: MRC_MAX_PROFILE_EVS }
#+   max-plane-evs: { value: 1024, driver: MRC_MAX_EVS_PER_PLANE }
#+   max-profiles: { value: 256, driver: MRC_MAX_PROFILES }
#+   max-routes: { value: 4096, driver: MRC_MAX_ROUTES }
#+   max-probe-size: { value: 4352, driver: MRC_MAX_PROBE_SIZE }

definitions:
  -
    name: link-state
    type: enum
    entries: [ down, up ]
  -
    name: profile-state
    doc: Only what is online can be used, and what is in use cannot go offline.
    type: enum
    entries: [ offline, online ]
  -
    name: format-mode
    doc: Where an expanded EV goes, which is up to 16, 32 or 256 bits.
    type: enum
    entries: [ udp, stev, srv6 ]
  -
    name: profile-mode
    type: enum
    entries: [ auto, explicit, generated ]
  -
    name: ev-event-mask
    type: flags
    entries: [ good, bad ]
  -
    name: path-state
    doc: What a QP thinks of an EV.
    type: enum
    entries: [ good, skip, bad, denied ]
  -
    name: cc-kind
    doc: NSCC with measured parameters, NSCC with those given, or no window.
    type: enum
    entries: [ adaptive, nscc, none ]
  -
    name: patch-from
    doc: The plane's number, the UDP source port, or the peer's address.
    type: enum
    entries: [ plane, ev, peer ]
  -
    name: qp-kind
    type: enum
    entries: [ mrc, rc ]
  -
    name: qp-phase
    type: enum
    entries: [ init, rtr, rts, error ]
  -
    name: hello-state
    doc: None toward a peer that says no hello, and where no plane has a use for one.
    type: enum
    entries: [ none, asking, settled ]

attribute-sets:
  -
    name: dev
    #+ help-column: 27
    #+ driver:
    #+   struct: mrc_wire_settings
    #+   members:
    #+     dscp-no-trim: dscp[MRC_CLASS_NO_TRIM]
    #+     dscp-trimmable: dscp[MRC_CLASS_TRIMMABLE]
    #+     dscp-retransmit: dscp[MRC_CLASS_RETRANSMIT]
    #+     dscp-trimmed: dscp[MRC_CLASS_TRIMMED]
    #+     dscp-trimmed-lasthop: dscp[MRC_CLASS_TRIMMED_LASTHOP]
    #+     dscp-control: dscp[MRC_CLASS_CONTROL]
    #+   by-hand: [ port-high, sender-first, bitmap-msb-first, msn-from-zero, check-control-pkey ]
    attributes:
      -
        name: name
        doc: Name of the RDMA device.
        type: string
        checks:
          max-len: 63
        #+ alias: dev
      -
        name: netdev
        doc: The netdev whose addresses are the device's GIDs.
        type: string
      -
        name: ifindex
        doc: Index of that netdev; only for a request from its namespace.
        type: u32
      -
        name: state
        doc: Up while any plane is.
        type: u32
        enum: link-state
      -
        name: mtu
        doc: The largest path MTU that fits every plane, or 0 if none does.
        type: u32
      -
        name: speed
        doc: Sum over the planes that are up, in Mb/s.
        type: u32
      -
        name: planes
        doc: Bit N is set if the device has plane N.
        type: u32
      -
        name: udp-port
        doc: Destination port of the packets that are sent and accepted.
        type: u32
        checks:
          min: 1
          max: 65535
        #+ setting: { default: 4791, help: "destination port, {min} to {max}" }
      -
        name: dscp-no-trim
        doc: DSCP of data that switches must not trim.
        type: u32
        checks: &dscp
          max: 63
        #+ setting: { help: "DSCP, {min} to {max}, of data that must not be trimmed" }
      -
        name: dscp-trimmable
        doc: DSCP of data that switches may trim.
        type: u32
        checks: *dscp
        #+ setting: { default: 26, help: of data that may be trimmed }
      -
        name: dscp-retransmit
        doc: DSCP of data that is sent again.
        type: u32
        checks: *dscp
        #+ setting: { default: 27, help: of data that is sent again }
      -
        name: dscp-trimmed
        doc: DSCP that a switch gives to a packet that it trims.
        type: u32
        checks: *dscp
        #+ setting: { default: 49, help: that a switch gives to a packet that it trims }
      -
        name: dscp-trimmed-lasthop
        doc: The same, for the last switch of a path.
        type: u32
        checks: *dscp
        #+ setting: { default: 50 }
      -
        name: dscp-control
        doc: DSCP of acknowledgements and endpoint operations.
        type: u32
        checks: *dscp
        #+ setting: { default: 48, help: of acknowledgements and port status }
      -
        name: port-high
        doc: The UDP source port is the high half of an EV. That is in echoes and Structured EVs.
        type: u32
        checks: &boolean { max: 1 }
        #+ setting: { heading: "Each of these takes the other reading of a point on which MRC 1.0
        #+                      is unclear:" }
      -
        name: sender-first
        doc: A SACK's or NACK's spdcid is its own sender's QPN.
        type: u32
        checks: *boolean
      -
        name: bitmap-msb-first
        doc: The top bit of a SACK's bitmap stands for its base.
        type: u32
        checks: *boolean
      -
        name: msn-from-zero
        doc: The first MSN and RQMSN are 0.
        type: u32
        checks: *boolean
      -
        name: check-control-pkey
        doc: Check the P_Key of SACKs, NACKs and probes too.
        type: u32
        checks: *boolean
      -
        name: max-profiles
        doc: The most formats, and likewise EV profiles and CC profiles.
        type: u32
      -
        name: max-profile-evs
        doc: The most EVs in one profile.
        type: u32
      -
        name: max-plane-evs
        doc: The most of those on one plane.
        type: u32
      -
        name: max-probes
        doc: A probe is forgotten once so many more have been sent.
        type: u32
      -
        name: max-wimm
        doc: WriteIMMs that a new QP keeps in flight, unless its program sets a limit.
        type: u32
        checks:
          min: 1
          max: 1024
        # MRC asks no device to take more than 32 at once.
        #+ setting: { default: 32, heading: "",
        #+            help: "WriteIMMs in flight, {min} to {max}, for QPs that set none" }
      -
        name: own-netdev
        doc: 1 if the netdev is of type mrc, and so passes ordinary IP on to the planes.
        type: u32
      -
        name: absent
        doc: 1 while the device waits for its netdev to return, and has no addresses.
        type: u32
  -
    name: plane
    attributes:
      - &dev
        name: dev
        doc: Name of the RDMA device.
        type: string
        checks:
          max-len: 63
      -
        name: pad
        type: pad
      -
        name: number
        doc: Must be the same for this plane on every host.
        type: u32
        checks:
          min: 1
          max: 16
      -
        name: netdev
        doc: The plane's netdev, in the namespace of the device's own.
        type: string
        checks:
          max-len: 127
      -
        name: ifindex
        doc: Index of that netdev; only for a request from its namespace.
        type: u32
      -
        name: state
        doc: Up while the plane can carry packets.
        type: u32
        enum: link-state
      -
        name: mtu
        doc: The netdev's MTU.
        type: u32
      -
        name: speed
        doc: In Mb/s, or 0 if the netdev does not say.
        type: u32
      -
        name: tx-packets
        doc: MRC packets sent since the plane was added.
        type: u64
      -
        name: tx-bytes
        doc: Their size, from the IP header on.
        type: u64
      -
        name: rx-packets
        doc: MRC packets received since the plane was added.
        type: u64
      -
        name: rx-bytes
        doc: Their size, from the IP header on.
        type: u64
      -
        name: denied
        doc: A denied plane counts as down. It still receives, and takes probes.
        type: u32
        checks: *boolean
      -
        name: provisional
        doc: |
          The denial is a program's, such as a fabric monitor's. A request with this
          neither replaces nor lifts a denial that was made without it.
        type: u32
        checks: *boolean
      -
        name: absent
        doc: |
          The plane has no netdev, and is down until one of that name comes up. Its MTU
          is that of the last one, or 0.
        type: u32
      -
        name: wait
        doc: If there is no such netdev, add the plane as absent.
        type: flag
  -
    name: counter
    attributes:
      -
        name: name
        doc: The same as in the device's hw_counters.
        type: string
      -
        name: pad
        type: pad
      -
        name: value
        type: u64
  -
    name: stats
    attributes:
      - *dev
      -
        name: counter
        doc: One for each counter. Their order and number may change.
        type: nest
        nested-attributes: counter
        multi-attr: true
  -
    name: format
    #+ help-column: 22
    #+ driver: { struct: mrc_format_attr, members: { state: online } }
    attributes:
      - *dev
      - &id
        name: id
        doc: The administrator's choice. 0 is the built-in default, which is not listed.
        type: uint
      - &state
        name: state
        doc: A new one is online.
        type: u32
        enum: profile-state
        #+ setting: { default: [ online ], value: online|offline }
      -
        name: mode
        doc: "Up to 16, 32 or 256 bits: port, flow label too, or SRv6 path."
        type: u32
        enum: format-mode
        #+ setting: { required: true }
      -
        name: slots
        doc: The bits in each part of an expanded EV. Each has a byte, and there are at most 16.
        type: binary
        display-hint: hex
        #+ setting: { form: slots }
      -
        name: users
        doc: The online EV profiles that have this format.
        type: u32
  -
    name: field
    #+ help-column: 30
    #+ driver: { struct: mrc_ev_field }
    attributes:
      -
        name: width
        doc: In bits.
        type: u32
        checks: { max: 32 }
        #+ setting: { required: true, min: 1, value: BITS, help: "up to {max}" }
      -
        name: init
        doc: The constant part.
        type: u32
        #+ setting: { form: hex }
      -
        name: mask
        doc: The positions that are filled from the EV.
        type: u32
        #+ setting: { form: hex }
      -
        name: min-val
        doc: The least that a generated EV puts there.
        type: u32
        #+ alias: min
      -
        name: max-val
        doc: The greatest. With both 0, any that fits.
        type: u32
        #+ alias: max
  -
    name: fields
    attributes:
      -
        name: field
        doc: One for each slot from the first; at most 16.
        type: nest
        nested-attributes: field
        multi-attr: true
        #+ capacity: *max-fields
  -
    name: ev
    attributes:
      -
        name: plane
        doc: 0 marks an empty place, which only an offline profile may have.
        type: u32
        checks: { max: 16 }
      -
        name: value
        doc: The compact form, from the top bit of the first byte. Zeros fill it to 32 bytes.
        type: binary
        display-hint: hex
        #+ padded: true
      -
        name: denied
        type: flag
      -
        name: provisional
        doc: As for a plane.
        type: flag
  -
    name: profile
    #+ help-column: 30
    #+ driver: { struct: mrc_ev_profile_attr, members: { state: online } }
    attributes:
      - *dev
      - *id
      - *state
      -
        name: mode
        doc: EVs for ECMP, those listed, or from the fields' ranges.
        type: u32
        enum: profile-mode
        #+ setting: { required: true }
      -
        name: format
        doc: Needed unless the mode is auto.
        type: uint
        #+ setting: { value: ID }
      -
        name: count
        doc: Explicit EVs, or the most to make, shared evenly by the planes; at most 4096.
        type: u32
        #+ setting: { min: 1, max: *max-evs, help: "EVs over all planes, up to {max}" }
      -
        name: min-active
        doc: Take no EV for bad while only so many are left.
        type: u32
        #+ setting: { max: *max-evs }
      -
        name: seed
        doc: Picks automatic and generated EVs.
        type: uint
      -
        name: events
        doc: The changes that raise ev-ntf.
        type: u32
        enum: ev-event-mask
        #+ setting: { default: [ good, bad ], value: "good,bad|good|bad|none",
        #+            help: the changes that monitor reports }
      -
        name: fields
        doc: How a compact EV expands. With no field, it is its own expansion.
        type: nest
        nested-attributes: fields
      -
        name: ev
        doc: The EVs of an explicit profile, or those that a request is about.
        type: nest
        nested-attributes: ev
        multi-attr: true
      -
        name: new-ev
        doc: What takes the place of each ev, in the same order.
        type: nest
        nested-attributes: ev
        multi-attr: true
      -
        name: all-copies
        doc: Replace every match, and not only the first that new-ev would change.
        type: flag
      -
        name: size
        doc: The EVs that it has now.
        type: u32
      -
        name: users
        doc: The routes that name it, with those that only QPs still hold.
        type: u32
  -
    name: ev-info
    attributes:
      - *dev
      -
        name: profile
        type: uint
      -
        name: ev
        type: nest
        nested-attributes: ev
      -
        name: expanded
        doc: Only for an online profile, like those that follow.
        type: binary
        display-hint: hex
      -
        name: entropy
        doc: The flow label in the high half and the UDP source port in the low.
        type: u32
      -
        name: bad-qps
        doc: How many QPs take it for bad.
        type: u32
  -
    name: cc
    #+ help-column: 30
    #+ driver:
    #+   struct: mrc_cc_attr
    #+   prefix: profile.params.
    #+   members: { state: online, algorithm: profile.algorithm }
    attributes:
      - *dev
      - *id
      - *state
      -
        name: algorithm
        doc: NSCC that measures the path, NSCC as set, or no window.
        type: u32
        enum: cc-kind
        #+ setting: { required: true }
      # The limits keep the products that NSCC forms within 64 bits.
      -
        name: base-rtt
        doc: NSCC needs this and max-cwnd, and derives the parameters that are 0.
        type: uint
        #+ setting:
        #+   <<: &time { form: time, limit: 0xffffffff }
        #+   heading: Only nscc has the rest. It needs the first two, and derives those that are 0.
        #+   help: of a full packet on an empty path, such as 12us
      -
        name: max-cwnd
        doc: The greatest window, in bytes.
        type: u32
        #+ setting:
        #+   <<: &size { form: size, limit: &gib 0x40000000 }
        #+   help: the greatest window, such as 256KiB
      -
        name: target-delay
        doc: Queueing delay to aim for.
        type: uint
        #+ setting: *time
      -
        name: qa-threshold
        doc: Queueing delay that calls for quick adapt.
        type: uint
        #+ setting: *time
      -
        name: adjust-period
        doc: Growth is applied at least this often.
        type: uint
        #+ setting: *time
      -
        name: adjust-bytes
        doc: And whenever this much has been acknowledged.
        type: u32
        #+ setting: { form: size, max: *gib }
      -
        name: fi
        doc: Growth per round trip with delay and no mark. In bytes, like eta.
        type: u32
        #+ setting: *size
      -
        name: eta
        doc: Growth per period in any case.
        type: u32
        #+ setting: *size
      -
        name: fi-scale
        doc: Growth per byte acknowledged in fast increase, such as 0.25.
        type: u32
        #+ setting: { form: ratio, limit: 0x100000 }
      -
        name: gamma
        doc: Weighs the excess delay in a decrease.
        type: u32
        #+ setting: &fraction { form: ratio, limit: *one }
      -
        name: max-md-jump
        doc: The least factor that one decrease may apply.
        type: u32
        #+ setting: *fraction
      -
        name: qa-gate
        doc: Quick adapt needs under max-cwnd >> N delivered in a period.
        type: u32
        checks: { max: 31 }
      -
        name: disable-qa
        doc: No quick adapt.
        type: u32
        checks: *boolean
      -
        name: users
        doc: As for an EV profile.
        type: u32
  -
    name: patch
    #+ help-column: 21
    #+ driver: { struct: mrc_patch, members: { from: source } }
    attributes:
      -
        name: from
        doc: The plane's number, the UDP source port, or the peer's address. Read as big-endian.
        type: u32
        enum: patch-from
        #+ setting: { required: true }
      -
        name: shift
        doc: How many of its low bits to pass over.
        type: u32
        checks: { max: 127 }
        #+ setting: { value: BITS }
      -
        name: width
        doc: How many to take then.
        type: u32
        checks: { max: 32 }
        #+ setting: { required: true, min: 1, value: BITS,
        #+            help: "how many to take then, up to {max}" }
      -
        name: offset
        doc: Where they go, from the start of the template. In bits.
        type: u32
        checks: { max: 255 }
        #+ setting: { required: true, value: BITS }
      -
        name: add
        doc: Is added first, and may be negative. The sum is modulo 2 to the power of width.
        type: s32
  -
    name: patches
    attributes:
      -
        name: patch
        doc: At most 16.
        type: nest
        nested-attributes: patch
        multi-attr: true
        #+ capacity: *max-patches
  -
    name: route
    #+ help-column: 21
    #+ driver: { struct: mrc_route_attr, members: { profile: ev_profile, cc: cc_profile } }
    attributes:
      - *dev
      -
        name: prefix
        doc: IPv4 matches IPv4 only, and IPv6 IPv6 only.
        <<: &address { type: binary, display-hint: ipv6, checks: { exact-len: 16 } }
      -
        name: prefix-length
        doc: Of the IPv6 form.
        type: u32
        checks: { max: 128 }
      -
        name: profile
        doc: The EV profile, or 0 for the default.
        type: uint
        #+ setting: { value: ID }
      -
        name: cc
        doc: The CC profile, or 0 for the default.
        type: uint
        #+ setting: { value: ID }
      -
        name: template
        doc: |
          An SRv6 destination, and perhaps the segment of an SRH. 16 or 32 bytes; or none,
          for no template.
        type: binary
        display-hint: hex
        #+ setting:
        #+   form: path
        #+   help: "for SRv6: DESTINATION, or DESTINATION,SEGMENT with an SRH; or none"
      -
        name: patches
        doc: Numbers that are written over parts of the template.
        type: nest
        nested-attributes: patches
      -
        name: source
        doc: "Of the outer header, or :: for the endpoint's own."
        <<: *address
      -
        name: peer
        doc: An address to find the route for.
        <<: *address
  -
    name: qp
    attributes:
      - *dev
      -
        name: qpn
        type: u32
      -
        name: type
        type: u32
        enum: qp-kind
      -
        name: state
        type: u32
        enum: qp-phase
      -
        name: local
        doc: From RTR on, like those up to rx-bytes.
        <<: *address
      -
        name: remote
        <<: *address
      -
        name: remote-qpn
        type: u32
      -
        name: profile
        type: uint
      -
        name: cc
        type: uint
      -
        name: rx-packets
        type: uint
      -
        name: rx-bytes
        doc: Of payload.
        type: uint
      -
        name: tx-packets
        doc: From RTS on, like the rest.
        type: uint
      -
        name: tx-bytes
        doc: Of payload.
        type: uint
      -
        name: tx-resent
        doc: Packets.
        type: uint
      -
        name: rtt
        doc: Smoothed; 0 until it is measured.
        type: uint
      -
        name: base-rtt
        type: uint
      -
        name: cwnd
        doc: In bytes.
        type: u32
      -
        name: inflight
        doc: In bytes.
        type: u32
      -
        name: mpr
        doc: The peer's window, in blocks of 128 PSNs.
        type: u32
      -
        name: active-evs
        type: u32
      -
        name: bad-evs
        type: u32
      -
        name: planes
        doc: Bit N is set if plane N carries its data now.
        type: u32
      -
        name: plane-bad-evs
        doc: |
          For each plane from 1 to 16, a u16 with the EVs that it takes for bad, those of its
          responses included.
        type: binary
  -
    name: qp-ev
    attributes:
      - *dev
      -
        name: qpn
        type: u32
      -
        name: plane
        type: u32
      -
        name: index
        doc: Its place among the plane's EVs.
        type: u32
      -
        name: entropy
        doc: The flow label in the high half and the UDP source port in the low.
        type: u32
      -
        name: state
        type: u32
        enum: path-state
      -
        name: active
        doc: It takes turns, and is not a waiting spare.
        type: u32
        checks: *boolean
  -
    name: probe
    attributes:
      - *dev
      -
        name: cookie
        doc: Comes back with the answer. All listeners hear all answers, so choose at random.
        type: uint
      -
        name: source
        doc: One of the device's addresses. By default it chooses.
        <<: *address
      -
        name: peer
        doc: Any MRC device; or this one, with an SRv6 path that leads back.
        <<: *address
      -
        name: plane
        doc: To leave by, even if denied. In an answer, that of arrival.
        type: u32
        checks: { min: 1, max: 16 }
      -
        name: entropy
        doc: The flow label in the high half and the UDP source port in the low.
        type: u32
      -
        name: dscp
        doc: By default, that of data that is not trimmed.
        type: u32
        checks: *dscp
      -
        name: path
        doc: As a route's template. By default the route for the peer decides.
        type: binary
        display-hint: hex
      -
        name: rtt
        doc: Less the service time.
        type: uint
      -
        name: service-time
        doc: As the peer reported it.
        type: uint
      -
        name: port-status
        doc: |
          Makes it a port status update, by default in the control class. Bit N says
          that plane N works. It is sent once, and the device's own updates go on.
        type: u32
      -
        name: netdev
        doc: |
          By which the plane's packets from the source to the peer would leave: its own,
          or the source's if that is stacked on it. Absent if the host's routes give none.
        type: string
      -
        name: size
        doc: |
          Pads an EV probe until its outermost IP packet has so many bytes, rounded down
          to a multiple of 4. Other MRC implementations may not answer a padded probe.
        type: u32
        checks: { max: 4352 }
      -
        name: answer-plane
        doc: |
          Asks a peer under SRv6 to answer an EV probe on this plane, whichever it arrives by.
          That finds a port whose cable is in the wrong switch.
        type: u32
        checks: { max: 16 }
      -
        name: answer-by-arrival
        doc: The answer has the SRv6 path of that plane, but leaves by the port of arrival.
        type: flag
  -
    name: ev-event
    attributes:
      - *dev
      -
        name: qpn
        type: u32
      -
        name: peer
        <<: *address
      -
        name: profile
        type: uint
      -
        name: plane
        type: u32
      -
        name: state
        doc: Good or bad.
        type: u32
        enum: path-state
      -
        name: reason
        doc: The counter that went up.
        type: string
      -
        name: whole-plane
        doc: No single EV is meant.
        type: u32
        checks: *boolean
      -
        name: entropy
        doc: The flow label in the high half and the UDP source port in the low.
        type: u32
      -
        name: value
        doc: The compact form; not with the default profile or for a whole plane.
        type: binary
        display-hint: hex
      -
        name: dropped
        doc: How many of the device's events the rate limit has dropped since the last.
        type: u32
  -
    name: path-mtu
    attributes:
      - *dev
      -
        name: peer
        <<: *address
      -
        name: plane
        type: u32
      -
        name: state
        doc: Bad while the plane passes only smaller packets than are needed, or else good.
        type: u32
        enum: path-state
      -
        name: needed
        doc: The largest IP packet of the QPs that have connected to the peer.
        type: u32
      -
        name: mtu
        doc: The largest IP packet that passes. Only while the state is bad, like own-port.
        type: u32
      -
        name: own-port
        doc: The MTU is that of the plane's netdev, and was not measured.
        type: u32
        checks: *boolean
  -
    name: peer
    attributes:
      - *dev
      -
        name: source
        doc: One of the device's addresses. By default it chooses.
        <<: *address
      -
        name: peer
        <<: *address
      -
        name: always
        doc: Say hello even if no plane has a use for it.
        type: u32
        checks: *boolean
      -
        name: qps
        doc: How many use the peer. With 0, it is what peer-greet has found.
        type: u32
      -
        name: hello
        type: u32
        enum: hello-state
      -
        name: peer-planes
        doc: The mask of the peer's planes for which it has listed an address.
        type: u32
      -
        name: plane
        type: u32
      -
        name: state
        doc: Up if the plane has a route, and neither host has it down.
        type: u32
        enum: link-state
      -
        name: local
        doc: The source of the plane's packets.
        <<: *address
      -
        name: remote
        doc: Their destination.
        <<: *address
      -
        name: netdev
        doc: That of their route, if they have one.
        type: string
      -
        name: peer-plane
        doc: The peer's plane that has the remote address, or 0 if the hello has paired none.
        type: u32
      -
        name: arrival-plane
        doc: The peer's plane that the hello came in by, or 0.
        type: u32
  -
    name: tally
    attributes:
      - *dev
      -
        name: id
        doc: Tells apart the tallies of one peer and plane, of which each congestion window has one.
        type: uint
      -
        name: peer
        <<: *address
      -
        name: plane
        type: u32
      -
        name: sent
        doc: Data packets that were sent on the plane, resends included, once their fate is known.
        type: uint
      -
        name: resent
        doc: Those that had to be sent again, on whichever plane.
        type: uint
      -
        name: marked
        doc: Those whose SACK told of an ECN mark.
        type: uint
      -
        name: trimmed
        doc: Those whose NACK told of a trim.
        type: uint
      -
        name: rtt-sum
        doc: In nanoseconds, of the least time to a reply in each round trip.
        type: uint
      -
        name: rtt-samples
        doc: How many those were.
        type: uint

operations:
  list:
    -
      name: dev-get
      doc: Get a device, or dump them.
      attribute-set: dev
      #+ generic: [ do, dump ]
      do:
        <<: &read { pre: mrc-nl-pre-read, post: mrc-nl-post }
        request:
          attributes: [ name ]
        reply: &dev-reply
          attributes:
            - name
            - netdev
            - ifindex
            - state
            - mtu
            - speed
            - planes
            - udp-port
            - dscp-no-trim
            - dscp-trimmable
            - dscp-retransmit
            - dscp-trimmed
            - dscp-trimmed-lasthop
            - dscp-control
            - port-high
            - sender-first
            - bitmap-msb-first
            - msn-from-zero
            - check-control-pkey
            - max-profiles
            - max-profile-evs
            - max-plane-evs
            - max-probes
            - max-wimm
            - own-netdev
            - absent
      dump:
        request:
          attributes: [ name ]
        reply: *dev-reply
    -
      name: dev-set
      doc: Change the settings that are given, and keep the others.
      attribute-set: dev
      #+ keys: []
      do:
        <<: &change { pre: mrc-nl-pre-change, post: mrc-nl-post }
        request:
          attributes:
            - name
            - udp-port
            - dscp-no-trim
            - dscp-trimmable
            - dscp-retransmit
            - dscp-trimmed
            - dscp-trimmed-lasthop
            - dscp-control
            - port-high
            - sender-first
            - bitmap-msb-first
            - msn-from-zero
            - check-control-pkey
            - max-wimm
    -
      name: plane-get
      doc: Get a plane, or dump those of one device or of all.
      attribute-set: plane
      #+ generic: [ do, dump ]
      do:
        <<: *read
        request:
          attributes: [ dev, number ]
        reply: &plane-reply
          attributes:
            - dev
            - number
            - netdev
            - ifindex
            - state
            - mtu
            - speed
            - tx-packets
            - tx-bytes
            - rx-packets
            - rx-bytes
            - denied
            - provisional
            - absent
      dump:
        request:
          attributes: [ dev ]
        reply: *plane-reply
    -
      name: plane-add
      doc: Make a netdev a plane of a device.
      attribute-set: plane
      do:
        <<: *change
        request:
          attributes: [ dev, number, netdev, wait ]
    -
      name: plane-del
      doc: Take a plane away. Its traffic moves to the others.
      attribute-set: plane
      do:
        <<: *change
        request:
          attributes: [ dev, number ]
    -
      name: stats-get
      doc: Get the counters of a device, or dump those of one device or of all.
      attribute-set: stats
      #+ generic: [ do, dump ]
      do:
        <<: *read
        request:
          attributes: [ dev ]
        reply: &stats-reply
          attributes: [ dev, counter ]
      dump:
        pre: mrc-nl-stats-get-start
        request:
          attributes: [ dev ]
        reply: *stats-reply
    -
      name: plane-set
      doc: Deny a plane, or allow it again.
      attribute-set: plane
      #+ call: deny-plane
      do:
        <<: *change
        request:
          attributes: [ dev, number, denied, provisional ]
    -
      name: format-get
      doc: Get an EV format, or dump them.
      attribute-set: format
      #+ generic: [ do, dump ]
      do:
        <<: *read
        request:
          attributes: [ dev, id ]
        reply: &format-reply
          attributes: [ dev, id, state, mode, slots, users ]
      dump:
        request:
          attributes: [ dev ]
        reply: *format-reply
    -
      name: format-set
      doc: Create or change an EV format. While it stays online, it cannot change.
      attribute-set: format
      #+ keys: [ id ]
      do:
        <<: *change
        request:
          attributes: [ dev, id, state, mode, slots ]
    -
      name: format-del
      doc: Delete an EV format that is not in use.
      attribute-set: format
      #+ generic: [ do ]
      do:
        <<: *change
        request:
          attributes: [ dev, id ]
    -
      name: profile-get
      doc: Get an EV profile without its EVs, or dump them.
      attribute-set: profile
      #+ generic: [ do, dump ]
      do:
        <<: *read
        request:
          attributes: [ dev, id ]
        reply: &profile-reply
          attributes:
            - dev
            - id
            - state
            - mode
            - format
            - count
            - min-active
            - seed
            - events
            - fields
            - size
            - users
      dump:
        request:
          attributes: [ dev ]
        reply: *profile-reply
    -
      name: profile-set
      doc: |
        Create or change an EV profile. While it stays online, its mode, format and count
        cannot change. A list of EVs replaces the old one and gives the count.
      attribute-set: profile
      #+ keys: [ id ]
      do:
        <<: *change
        request:
          attributes: [ dev, id, state, mode, format, count, min-active, seed, events, fields, ev ]
    -
      name: profile-del
      doc: Delete an EV profile that is not in use.
      attribute-set: profile
      #+ generic: [ do ]
      do:
        <<: *change
        request:
          attributes: [ dev, id ]
    -
      name: ev-get
      doc: Dump the EVs of a profile in their order, as they were at one moment.
      attribute-set: ev-info
      dump:
        pre: mrc-nl-ev-get-start
        post: mrc-nl-ev-get-done
        request:
          attributes: [ dev, profile ]
        reply:
          attributes: [ dev, profile, ev, expanded, entropy, bad-qps ]
    -
      name: ev-set
      doc: Deny or allow every copy of each ev, as its flag says.
      attribute-set: profile
      #+ call: deny-evs
      do:
        <<: *change
        request:
          attributes: [ dev, id, ev ]
    -
      name: ev-replace
      doc: Replace EVs of an explicit profile, one after the other.
      attribute-set: profile
      #+ call: replace-evs
      do:
        <<: *change
        request:
          attributes: [ dev, id, ev, new-ev, all-copies ]
    -
      name: cc-get
      doc: Get a CC profile, or dump them.
      attribute-set: cc
      #+ generic: [ do, dump ]
      do:
        <<: *read
        request:
          attributes: [ dev, id ]
        reply: &cc-reply
          attributes:
            - dev
            - id
            - state
            - algorithm
            - base-rtt
            - max-cwnd
            - target-delay
            - qa-threshold
            - adjust-period
            - adjust-bytes
            - fi
            - eta
            - fi-scale
            - gamma
            - max-md-jump
            - qa-gate
            - disable-qa
            - users
      dump:
        request:
          attributes: [ dev ]
        reply: *cc-reply
    -
      name: cc-set
      doc: Create or change a CC profile. While it stays online, its algorithm cannot change.
      attribute-set: cc
      #+ keys: [ id ]
      do:
        <<: *change
        request:
          attributes:
            - dev
            - id
            - state
            - algorithm
            - base-rtt
            - max-cwnd
            - target-delay
            - qa-threshold
            - adjust-period
            - adjust-bytes
            - fi
            - eta
            - fi-scale
            - gamma
            - max-md-jump
            - qa-gate
            - disable-qa
    -
      name: cc-del
      doc: Delete a CC profile that is not in use.
      attribute-set: cc
      #+ generic: [ do ]
      do:
        <<: *change
        request:
          attributes: [ dev, id ]
    -
      name: route-get
      doc: Get the route that a new QP to a peer would take, or dump all in order of age.
      attribute-set: route
      #+ generic: [ dump ]
      do:
        <<: *read
        request:
          attributes: [ dev, peer ]
        reply: &route-reply
          attributes: [ dev, prefix, prefix-length, profile, cc, template, patches, source ]
      dump:
        request:
          attributes: [ dev ]
        reply: *route-reply
    -
      name: route-set
      doc: Create or change the route for a prefix. QPs keep the one that they found at RTR.
      attribute-set: route
      #+ keys: [ prefix, prefix-length ]
      do:
        <<: *change
        request:
          attributes: [ dev, prefix, prefix-length, profile, cc, template, patches, source ]
    -
      name: route-del
      doc: Delete the route for a prefix.
      attribute-set: route
      do:
        <<: *change
        request:
          attributes: [ dev, prefix, prefix-length ]
    -
      name: path-get
      doc: |
        Get the netdev and the SRv6 path that a new QP would take for an EV. The path
        is empty without SRv6.
      attribute-set: probe
      do:
        <<: *read
        request:
          attributes: [ dev, peer, plane, entropy, source ]
        reply:
          attributes: [ dev, path, netdev ]
    -
      name: qp-get
      doc: Get a QP, or dump them.
      attribute-set: qp
      #+ generic: [ do, dump ]
      do:
        <<: *read
        request:
          attributes: [ dev, qpn ]
        reply: &qp-reply
          attributes:
            - dev
            - qpn
            - type
            - state
            - local
            - remote
            - remote-qpn
            - profile
            - cc
            - rx-packets
            - rx-bytes
            - tx-packets
            - tx-bytes
            - tx-resent
            - rtt
            - base-rtt
            - cwnd
            - inflight
            - mpr
            - active-evs
            - bad-evs
            - planes
            - plane-bad-evs
      dump:
        request:
          attributes: [ dev ]
        reply: *qp-reply
    -
      name: qp-ev-get
      doc: Dump the EVs of a QP. It has none before RTS.
      attribute-set: qp-ev
      dump:
        request:
          attributes: [ dev, qpn ]
        reply:
          attributes: [ dev, qpn, plane, index, entropy, state, active ]
    -
      name: probe
      doc: |
        Send an EV probe or a port status update, and do not wait. An answer comes as
        probe-ntf, unless max-probes more have been sent by then.
      attribute-set: probe
      #+ keys: []
      #+ call: send-probe
      do:
        <<: *change
        request:
          attributes:
            [ dev, cookie, source, peer, plane, entropy, dscp, path, port-status, size,
              answer-plane, answer-by-arrival ]
    -
      name: probe-ntf
      doc: A probe has been answered.
      attribute-set: probe
      mcgrp: probes
      event:
        attributes: [ dev, cookie, plane, rtt, service-time ]
    -
      name: ev-ntf
      doc: A QP has taken an EV, or a whole plane, out of use or back. Rate-limited.
      attribute-set: ev-event
      mcgrp: events
      event:
        attributes:
          - dev
          - qpn
          - peer
          - profile
          - plane
          - state
          - reason
          - whole-plane
          - entropy
          - value
          - dropped
    -
      name: plane-ntf
      doc: A plane has been added, denied or allowed, has gone up or down, or has lost or found its netdev.
      notify: plane-get
      mcgrp: events
    -
      name: plane-del-ntf
      doc: A plane has been deleted.
      attribute-set: plane
      mcgrp: events
      event:
        attributes: [ dev, number ]
    -
      name: path-mtu-get
      doc: |
        Dump the planes whose MTU is too small for the QPs to a peer. This also has the
        device try them again, at most once a second, so a later dump shows a repair.
      attribute-set: path-mtu
      #+ generic: [ dump ]
      dump:
        request:
          attributes: [ dev ]
        reply:
          attributes: &path-mtu [ dev, peer, plane, state, needed, mtu, own-port ]
    -
      name: path-mtu-ntf
      doc: A plane's MTU on the way to a peer has proved too small, has changed, or is mended.
      attribute-set: path-mtu
      mcgrp: events
      event:
        attributes: *path-mtu
    -
      name: peer-get
      doc: Dump how each plane reaches each peer.
      attribute-set: peer
      #+ generic: [ dump ]
      dump:
        request:
          attributes: [ dev ]
        reply:
          attributes:
            - dev
            - source
            - peer
            - qps
            - hello
            - peer-planes
            - plane
            - state
            - local
            - remote
            - netdev
            - peer-plane
            - arrival-plane
    -
      name: peer-greet
      doc: |
        Start a hello, and do not wait. For 10 s, peer-get shows what it has found, and
        probes and path-get go by that. It does nothing toward a peer that SRv6 leads to.
      attribute-set: peer
      do:
        <<: *change
        request:
          attributes: [ dev, source, peer, always ]
    -
      name: plane-tally-get
      doc: Dump what became of the data that was sent on each plane since the device was made.
      attribute-set: tally
      #+ generic: [ dump ]
      dump:
        request:
          attributes: [ dev ]
        reply:
          attributes: [ dev, plane, sent, resent, marked, trimmed, rtt-sum, rtt-samples ]
    -
      name: peer-tally-get
      doc: Dump the same for each peer, for as long as it has QPs.
      attribute-set: tally
      #+ generic: [ dump ]
      dump:
        request:
          attributes: [ dev ]
        reply:
          attributes:
            [ dev, id, peer, plane, sent, resent, marked, trimmed, rtt-sum, rtt-samples ]
    -
      name: netdev-check
      doc: Fail with ENODEV unless the device's namespace has a netdev of this name.
      attribute-set: plane
      do:
        <<: *change
        request:
          attributes: [ dev, netdev ]

mcast-groups:
  list:
    -
      name: events
    -
      name: probes
