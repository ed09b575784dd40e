# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc-proto-y := $(addprefix op/, requester.o requester_complete.o requester_send.o resize.o)
mrc-proto-y += $(addprefix op/, responder.o responder_admit.o responder_task.o)
mrc-proto-y += $(addprefix channel/, datagram.o flight.o qpcc.o rx.o rx_reply.o rx_window.o)
mrc-proto-y += $(addprefix channel/, tx.o tx_loss.o tx_reply.o tx_timer.o tx_window.o)
mrc-proto-y += $(addprefix path/, endpoint.o ev.o ev_set.o expand.o health.o mtu.o pairing.o \
				  return.o rtt.o share.o)
mrc-proto-y += $(addprefix cc/, adaptive.o allowance.o cc.o nscc.o pipe.o)
mrc-proto-y += $(addprefix wire/, opcode.o wire.o)
