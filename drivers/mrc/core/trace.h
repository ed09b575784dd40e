/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mrc

#if !defined(MRC_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MRC_CORE_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */

/* The reason is the name of the counter that went up. */
DECLARE_EVENT_CLASS(mrc_event_class,
	TP_PROTO(const char *dev, const char *reason, u32 qpn, u32 psn, u32 ev, u8 plane),
	TP_ARGS(dev, reason, qpn, psn, ev, plane),

	TP_STRUCT__entry(
		__string(dev, dev)
		__string(reason, reason)
		__field(u32, qpn)
		__field(u32, psn)
		__field(u32, ev)
		__field(u8, plane)
	),

	TP_fast_assign(
		strscpy(__get_str(dev), dev, __get_dynamic_array_len(dev));
		strscpy(__get_str(reason), reason, __get_dynamic_array_len(reason));
		__entry->qpn = qpn;
		__entry->psn = psn;
		__entry->ev = ev;
		__entry->plane = plane;
	),

	TP_printk("dev=%s reason=%s qpn=%u psn=%u ev=0x%08x plane=%u", __get_str(dev),
		  __get_str(reason), __entry->qpn, __entry->psn, __entry->ev, __entry->plane)
);

#define MRC_DEFINE_EVENT(name)								\
	DEFINE_EVENT(mrc_event_class, name,						\
		TP_PROTO(const char *dev, const char *reason, u32 qpn, u32 psn,	\
			 u32 ev, u8 plane),						\
		TP_ARGS(dev, reason, qpn, psn, ev, plane))

MRC_DEFINE_EVENT(mrc_drop);
MRC_DEFINE_EVENT(mrc_resend);
MRC_DEFINE_EVENT(mrc_ev_change);
MRC_DEFINE_EVENT(mrc_notice);

/* clang-format on */

#endif /* MRC_CORE_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
