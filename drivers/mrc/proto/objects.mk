# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc-proto-y := $(addprefix op/, requester.o req_send.o req_reply.o req_loss.o req_timer.o responder.o rsp_reply.o)
mrc-proto-y += $(addprefix channel/, flight.o)
mrc-proto-y += $(addprefix path/, endpoint.o ev.o ev_set.o expand.o health.o rtt.o)
mrc-proto-y += $(addprefix cc/, cc.o nscc.o)
mrc-proto-y += $(addprefix wire/, opcode.o wire.o)
