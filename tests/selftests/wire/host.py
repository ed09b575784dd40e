# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The real end of a test: a device, and a QP on it that verbs_puppet holds."""
import json
import mmap
import os
import subprocess
from collections import namedtuple
from enum import IntEnum
from ipaddress import ip_address

from tap import same, wait_until

PUPPET = os.path.join(os.path.dirname(os.path.realpath(__file__)),
                      "../../../build/tests/fixtures/verbs_puppet")
IOVA = 0x7F0000000000

# The values of libibverbs.
Status = IntEnum("Status", dict(SUCCESS=0, LOC_LEN_ERR=1, LOC_QP_OP_ERR=2, LOC_PROT_ERR=4,
                                WR_FLUSH_ERR=5, BAD_RESP_ERR=7, REM_INV_REQ_ERR=9,
                                REM_ACCESS_ERR=10, REM_OP_ERR=11, RETRY_EXC_ERR=12,
                                RNR_RETRY_EXC_ERR=13))
Event = IntEnum("Event", "CQ_ERR QP_FATAL QP_REQ_ERR QP_ACCESS_ERR COMM_EST", start=0)
State = IntEnum("State", "RESET INIT RTR RTS SQD SQE ERR", start=0)
Opcode = IntEnum("Opcode", "WRITE WRITE_IMM SEND SEND_IMM READ CMP_SWAP FETCH_ADD LOCAL_INV "
                 "BIND_MW SEND_INV", start=0)

Completion = namedtuple("Completion", "id status length imm source invalidated")

# The timeout is the longest there is, so that a slow script does not run into it. An MPR
# of 0 is left unset, so that the window may grow.
QP_DEFAULTS = dict(rc=False, writable=True, cq_depth=128, pmtu=256, mpr=8, max_wimm=32,
                   dynamic_mpr=False, trim_nack=True, service_time=True, timeout=24,
                   retry_linear=7, retry_exp=0, rnr_retry=7, readable=False, rd_atomic=0, ud=False,
                   qkey=0)
# The settings of a QP that has the whole extension.
FULL_RC = dict(rc=True, readable=True, rd_atomic=4)


def gid_of(address):
    return ip_address(f"::ffff:{address}") if address.version == 4 else address


def read_text(path):
    with open(path, "rb", buffering=0) as file:
        return file.read().decode().strip()


class Host:
    def __init__(self, device, memory_size, launcher=()):
        self.port = f"/sys/class/infiniband/{device}/ports/1"
        memory = os.memfd_create("puppet")
        os.ftruncate(memory, memory_size)
        self.memory = mmap.mmap(memory, memory_size)
        self.process = subprocess.Popen([*launcher, PUPPET, device, str(memory)], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        pass_fds=[memory])
        os.close(memory)
        self.keys = self.ask("keys")

    def close(self):
        self.process.stdin.close()
        same(self.process.wait(), 0, "the puppet's exit status")

    def ask(self, command, **args):
        words = [f"{key}={int(value) if isinstance(value, int) else value}"
                 for key, value in args.items() if value is not None]
        print(command, *words, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, f"the puppet failed at {command} {words}"
        return json.loads(answer)

    def counter(self, *names):
        """The sum of these counters."""
        counters = self.ask("counters")
        return sum(counters[name] for name in names)

    def gid_index(self, address):
        """Waits for ib_core to enter an address. Call it in the device's namespace."""
        def search():
            return [index for index in range(8)
                    if ip_address(read_text(f"{self.port}/gids/{index}")) == gid_of(address)]
        return wait_until(search, f"{address} to become a GID")[0]

    def create_qp(self, **settings):
        """Replaces the QP with one in INIT."""
        self.settings = QP_DEFAULTS | settings
        answer = self.ask("create", **self.settings)
        self.qpn, self.cq_depth = answer["qpn"], answer["cq_depth"]
        self.completions, self.events, self.posted = [], [], 0

    def connect(self, gid_index, peer_address, peer_qpn, psn, state=State.RTS):
        self.peer_qpn = peer_qpn
        address = dict(gid_index=gid_index, peer_gid=gid_of(peer_address))
        if self.settings["ud"]:
            self.ask("start_ud", **address)
            return
        if state >= State.RTR:
            self.ask("rtr", **self.settings, **address, peer_qpn=peer_qpn, psn=psn)
        if state >= State.RTS:
            self.ask("rts", **self.settings, psn=psn)

    def post_receives(self, count):
        """For immediates. They have no memory, and are numbered from 0."""
        self.ask("receive", id=0, count=count, local=0, length=0, lkey=0)

    def _next_request(self, offset, length, lkey):
        """Work requests of both queues are numbered from 0."""
        self.posted += 1
        return dict(id=self.posted - 1, local=IOVA + offset, length=length,
                    lkey=lkey or self.keys["good"])

    def post_receive(self, offset, length, lkey=None):
        self.ask("receive", count=1, **self._next_request(offset, length, lkey))

    def post(self, opcode, offset, length, va=0, rkey=0, lkey=None, **fields):
        """On a UD QP, rkey is the Q_Key."""
        self.ask("post", opcode=opcode, va=va, rkey=rkey, peer_qpn=self.peer_qpn,
                 **self._next_request(offset, length, lkey),
                 **dict(imm=0, solicited=False, fence=False, swap=0) | fields)

    def post_write(self, offset, length, va, rkey, imm=None, **options):
        self.post(Opcode.WRITE + (imm is not None), offset, length, va, rkey, imm=imm or 0,
                  **options)

    def post_send(self, offset, length, imm=None, **options):
        self.post(Opcode.SEND + (imm is not None), offset, length, imm=imm or 0, **options)

    def new_key(self):
        """A key with every right, which the next call deregisters."""
        return self.ask("new_key")["key"]

    def bind_window(self, low_key):
        """Opens a type 2 window on all of the memory, and returns its key when that is done."""
        key = self.ask("bind", low_key=low_key, **self._next_request(0, 0, None))["key"]
        wait_until(lambda: self.poll() and len(self.completions) == self.posted, "the bind")
        return key

    def poll(self):
        """Adds to the completions and events so far, and returns the QP's state."""
        answer = self.ask("poll")
        self.completions += [Completion(number, Status(status), *rest)
                             for number, status, *rest in answer["completions"]]
        # Port events, and the first packet in RTR, say nothing about errors.
        self.events += [Event(event) for event in answer["events"] if event < Event.COMM_EST]
        return State(answer["state"])

    def expect(self, state, statuses=(), events=()):
        """Waits for these completions, which are in posting order, and events, and no others."""
        wait_until(lambda: (self.poll() == state or state != State.ERR)
                   and len(self.completions) >= len(statuses) and len(self.events) >= len(events),
                   f"{state!r} with {statuses} and {events}")
        same(self.poll(), state, "the QP's state")
        same([(done.id, done.status) for done in self.completions], list(enumerate(statuses)),
             "the list of completions")
        same(sorted(self.events), sorted(events), "the list of events")
