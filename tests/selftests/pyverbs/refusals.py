# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The errors that docs/programming.md promises for what the suite's other tests would need.

tests/selftests/verbs has the operations, the QP types and the rest of that table.
"""
import errno
import os
import unittest
from collections.abc import Callable

import pyverbs.enums as enums
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.flow import Flow, FlowAttr
from pyverbs.mr import MR
from pyverbs.pd import PD, ParentDomain, ParentDomainInitAttr
from pyverbs.pyverbs_error import PyverbsRDMAError
from pyverbs.qp import QP, QPInitAttr
from pyverbs.wq import WQ, WQInitAttr
from pyverbs.wr import SGE
from pyverbs.xrcd import XRCD, XRCDInitAttr


class Refusals(unittest.TestCase):
    def setUp(self) -> None:
        self.context = self.enterContext(Context(name="mrc0"))
        self.pd = PD(self.context)
        self.mr = MR(self.pd, 64, enums.IBV_ACCESS_LOCAL_WRITE)
        self.cq = CQ(self.context, 1)
        self.qp = QP(self.pd, QPInitAttr(enums.IBV_QPT_RC, scq=self.cq, rcq=self.cq))

    def expect(self, call: Callable[[], object]) -> None:
        with self.assertRaises(PyverbsRDMAError) as caught:
            call()
        self.assertEqual(caught.exception.error_code, errno.EOPNOTSUPP, caught.exception)

    def test_xrc_domains(self) -> None:
        mask = enums.IBV_XRCD_INIT_ATTR_FD | enums.IBV_XRCD_INIT_ATTR_OFLAGS
        self.expect(lambda: XRCD(self.context, XRCDInitAttr(mask, os.O_CREAT, -1)))

    def test_work_queues_and_flows(self) -> None:
        self.expect(lambda: WQ(self.context, WQInitAttr(wq_pd=self.pd, wq_cq=self.cq)))
        self.expect(lambda: Flow(self.qp, FlowAttr()))

    def test_advice_about_memory(self) -> None:
        whole = SGE(self.mr.buf, 64, self.mr.lkey)
        self.expect(lambda: self.pd.advise_mr(enums._IBV_ADVISE_MR_ADVICE_PREFETCH, 0, [whole]))

    def test_parent_domains(self) -> None:
        self.expect(lambda: ParentDomain(self.context, ParentDomainInitAttr(pd=self.pd)))

    def test_importing(self) -> None:
        self.expect(lambda: Context(cmd_fd=os.dup(self.context.cmd_fd)))
        self.expect(lambda: PD(self.context, handle=self.pd.handle))
        self.expect(lambda: MR(self.pd, handle=self.mr.handle))

    def test_enhanced_connection_establishment(self) -> None:
        self.expect(self.qp.query_ece)
