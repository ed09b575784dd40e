# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
# After a change, run scripts/generate-netlink. Lists only grow, and only at the end.

name: mrc
protocol: genetlink
uapi-header: linux/mrc_netlink.h

doc: |
  Administration of MRC devices. A request reaches the devices that the RDMA
  subsystem shows in the sender's network namespace. Anyone may read. A change
  needs CAP_NET_ADMIN over the namespace of the device's netdev, and one that is
  refused changes nothing. Attribute 1 of every message names the device.

definitions:
  -
    name: link-state
    type: enum
    entries: [ down, up ]

attribute-sets:
  -
    name: dev
    attributes:
      -
        name: name
        doc: Name of the RDMA device.
        type: string
        checks:
          max-len: 63
      -
        name: netdev
        doc: The netdev whose addresses are the device's GIDs.
        type: string
      -
        name: ifindex
        doc: Index of that netdev, in its own namespace.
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
      -
        name: dscp-no-trim
        doc: DSCP of data that switches must not trim.
        type: u32
        checks: &dscp
          max: 63
      -
        name: dscp-trimmable
        doc: DSCP of data that switches may trim.
        type: u32
        checks: *dscp
      -
        name: dscp-retransmit
        doc: DSCP of data that is sent again.
        type: u32
        checks: *dscp
      -
        name: dscp-trimmed
        doc: DSCP that a switch gives to a packet that it trims.
        type: u32
        checks: *dscp
      -
        name: dscp-trimmed-lasthop
        doc: The same, for the last switch of a path.
        type: u32
        checks: *dscp
      -
        name: dscp-control
        doc: DSCP of acknowledgements and endpoint operations.
        type: u32
        checks: *dscp
  -
    name: plane
    attributes:
      -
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
        doc: Index of that netdev.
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
      -
        name: dev
        doc: Name of the RDMA device.
        type: string
        checks:
          max-len: 63
      -
        name: counter
        doc: One for each counter. Their order and number may change.
        type: nest
        nested-attributes: counter
        multi-attr: true

operations:
  list:
    -
      name: dev-get
      doc: Get a device, or dump them.
      attribute-set: dev
      do:
        pre: mrc-nl-pre-read
        post: mrc-nl-post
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
      dump:
        request:
          attributes: [ name ]
        reply: *dev-reply
    -
      name: dev-set
      doc: Change the settings that are given, and keep the others.
      attribute-set: dev
      do:
        pre: mrc-nl-pre-change
        post: mrc-nl-post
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
    -
      name: plane-get
      doc: Get a plane, or dump those of one device or of all.
      attribute-set: plane
      do:
        pre: mrc-nl-pre-read
        post: mrc-nl-post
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
      dump:
        request:
          attributes: [ dev ]
        reply: *plane-reply
    -
      name: plane-add
      doc: Make a netdev a plane of a device.
      attribute-set: plane
      do:
        pre: mrc-nl-pre-change
        post: mrc-nl-post
        request:
          attributes: [ dev, number, netdev ]
    -
      name: plane-del
      doc: Take a plane away. Its traffic moves to the others.
      attribute-set: plane
      do:
        pre: mrc-nl-pre-change
        post: mrc-nl-post
        request:
          attributes: [ dev, number ]
    -
      name: stats-get
      doc: Get the counters of a device, or dump those of one device or of all.
      attribute-set: stats
      do:
        pre: mrc-nl-pre-read
        post: mrc-nl-post
        request:
          attributes: [ dev ]
        reply: &stats-reply
          attributes: [ dev, counter ]
      dump:
        pre: mrc-nl-stats-get-start
        request:
          attributes: [ dev ]
        reply: *stats-reply
