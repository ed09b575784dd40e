# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc-proto-y := wire.o endpoint.o responder.o rsp_reply.o \
	requester.o req_send.o req_reply.o req_loss.o req_timer.o \
	flight.o rtt.o ev.o expand.o health.o nscc.o cc.o profile.o
