// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Preloaded, this makes one write arrive with a wrong bit in its last byte, as a faulty NIC would.
// $FLIP_WRITE says which, counting from 0 those that have data. The sender's memory stays right.
#include <dlfcn.h>
#include <mrc.h>

#include <cstdlib>
#include <cstring>

namespace {

// The wrong copy is sent inline, and so needs no region.
constexpr uint32_t max_bytes = 1024;

template <typename Function>
Function *original(Function &, const char *name)
{
	return reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name));
}

} // namespace

mrc_qp *mrc_create_qp(mrc_context *context, mrc_qp_init_attr *attr)
{
	attr->cap.max_inline_data = max_bytes;
	return original(mrc_create_qp, "mrc_create_qp")(context, attr);
}

int mrc_post_send(mrc_qp *qp, ibv_send_wr *wr, ibv_send_wr **bad_wr)
{
	static long writes_left = strtol(getenv("FLIP_WRITE"), nullptr, 10);
	static uint8_t copy[max_bytes];

	for (ibv_send_wr *at = wr; at; at = at->next) {
		if (!at->num_sge || writes_left--)
			continue;
		ibv_sge &sge = *at->sg_list;

		if (sge.length > max_bytes)
			abort();
		std::memcpy(copy, reinterpret_cast<void *>(sge.addr), sge.length);
		copy[sge.length - 1] ^= 1;
		sge.addr = reinterpret_cast<uintptr_t>(copy);
		at->send_flags |= IBV_SEND_INLINE;
	}
	return original(mrc_post_send, "mrc_post_send")(qp, wr, bad_wr);
}
