#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native,debug
"""A scripted peer talks to a real QP. Arguments pick the cases whose names contain them."""
import contextlib

import datagram_cases
import initiator_cases
import invalidation_cases
import refusal_cases
import requester_cases
import responder_cases
import tap
import target_cases
import vectors
from peer import Peer

tap.require_lab()
with contextlib.closing(Peer()) as peer:
    tap.run([vectors.suite, responder_cases.suite, refusal_cases.suite, requester_cases.suite,
             target_cases.suite, initiator_cases.suite, invalidation_cases.suite,
             datagram_cases.suite], peer, peer.explain)
