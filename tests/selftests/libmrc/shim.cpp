// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A library to preload that gives an RC program libmrc's QPs and CQs, in the manner of
// Microsoft's verbs shim. It ends the process if libmrc calls back into any name that it took.
#include <dlfcn.h>
#include <err.h>
#include <mrc.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace {

struct Cq {
	ibv_cq verbs;
	mrc_cq *mrc;
};

struct Qp {
	ibv_qp verbs;
	mrc_qp *mrc;
};

// The program has one thread and opens one device.
mrc_context *owner;
mrc_qp_hint *hints[64];
unsigned int hint_count, post_count;
bool inside;

struct Entry {
	Entry()
	{
		if (inside)
			errx(1, "shim: libmrc called a function of libibverbs by its name");
		inside = true;
	}

	~Entry()
	{
		inside = false;
	}
};

void *find(const char *variable, const char *name)
{
	void *handle = dlopen(getenv(variable), RTLD_NOW);
	void *function = handle ? dlsym(handle, name) : nullptr;

	if (!function)
		errx(1, "shim: %s", dlerror());
	return function;
}

#define FIND(variable, name)                                                                   \
	[] {                                                                                   \
		static auto *found = reinterpret_cast<decltype(&name)>(find(variable, #name)); \
		return found;                                                                  \
	}()
#define MRC(name) FIND("VMRC_LIBMRC_SO", name)
#define REAL(name) FIND("VMRC_LIBIBVERBS_SO", name)

mrc_cq *unwrap(ibv_cq *cq)
{
	return reinterpret_cast<Cq *>(cq)->mrc;
}

mrc_qp *unwrap(ibv_qp *qp)
{
	return reinterpret_cast<Qp *>(qp)->mrc;
}

void take_operations(ibv_context *verbs)
{
	verbs->ops.poll_cq = [](ibv_cq *cq, int count, ibv_wc *wc) {
		const Entry entry;

		return MRC(mrc_poll_cq)(unwrap(cq), count, wc);
	};
	verbs->ops.post_send = [](ibv_qp *qp, ibv_send_wr *wr, ibv_send_wr **bad) {
		const Entry entry;

		post_count++;
		return MRC(mrc_post_send)(unwrap(qp), wr, bad);
	};
	verbs->ops.post_recv = [](ibv_qp *qp, ibv_recv_wr *wr, ibv_recv_wr **bad) {
		const Entry entry;

		return MRC(mrc_post_recv)(unwrap(qp), wr, bad);
	};
	verbs_get_ctx(verbs)->create_qp_ex = [](ibv_context *, ibv_qp_init_attr_ex *) -> ibv_qp * {
		errx(1, "shim: create_qp_ex was called");
	};
	// Newer releases of perftest try this first.
	verbs_get_ctx(verbs)->create_cq_ex = [](ibv_context *,
						ibv_cq_init_attr_ex *) -> ibv_cq_ex * {
		const Entry entry;

		errno = EOPNOTSUPP;
		return nullptr;
	};
}

} // namespace

ibv_context *ibv_open_device(ibv_device *device)
{
	const Entry entry;
	ibv_context *verbs = REAL(ibv_open_device)(device);
	mrc_context_attr version = {};
	mrc_device_attr attr;
	int supported;

	if (!verbs || MRC(mrc_query_device)(verbs, &attr, &supported) || !supported)
		errx(1, "shim: %s has no MRC", device->name);
	take_operations(verbs);
	owner = MRC(mrc_create_context)(verbs, &version);
	return owner ? verbs : nullptr;
}

int ibv_close_device(ibv_context *context)
{
	const Entry entry;

	for (unsigned int i = 0; i < hint_count; i++)
		if (MRC(mrc_destroy_qp_hint)(hints[i]))
			err(1, "shim: cannot destroy a hint");
	if (MRC(mrc_destroy_context)(owner))
		err(1, "shim: cannot destroy the context");
	warnx("shim: %u QPs made %u posts", hint_count, post_count);
	return REAL(ibv_close_device)(context);
}

ibv_cq *ibv_create_cq(ibv_context *context, int cqe, void *cq_context, ibv_comp_channel *,
		      int comp_vector)
{
	const Entry entry;
	Cq *cq = new Cq{ {}, MRC(mrc_create_cq)(owner, cqe, cq_context, nullptr, comp_vector) };

	if (!cq->mrc)
		err(1, "shim: cannot create a CQ");
	cq->verbs.context = context;
	return &cq->verbs;
}

int ibv_destroy_cq(ibv_cq *cq)
{
	const Entry entry;
	const int error = MRC(mrc_destroy_cq)(unwrap(cq));

	if (!error)
		delete reinterpret_cast<Cq *>(cq);
	return error;
}

ibv_qp *ibv_create_qp(ibv_pd *pd, ibv_qp_init_attr *qp_init_attr)
{
	const Entry entry;
	mrc_qp_init_attr init = {};

	init.send_cq = unwrap(qp_init_attr->send_cq);
	init.recv_cq = unwrap(qp_init_attr->recv_cq);
	init.cap = qp_init_attr->cap;
	init.pd = pd;

	Qp *qp = new Qp{ {}, MRC(mrc_create_qp)(owner, &init) };
	if (!qp->mrc || MRC(mrc_get_qpn)(qp->mrc, &qp->verbs.qp_num))
		err(1, "shim: cannot create a QP");
	qp->verbs.context = pd->context;
	qp_init_attr->cap = init.cap;
	return &qp->verbs;
}

int ibv_destroy_qp(ibv_qp *qp)
{
	const Entry entry;
	const int error = MRC(mrc_destroy_qp)(unwrap(qp));

	if (!error)
		delete reinterpret_cast<Qp *>(qp);
	return error;
}

int ibv_modify_qp(ibv_qp *qp, ibv_qp_attr *attr, int attr_mask)
{
	const Entry entry;
	const bool to_init = (attr_mask & IBV_QP_STATE) && attr->qp_state == IBV_QPS_INIT;
	mrc_qp_hint_init_attr hint = { { 1, 1, 0, {} } };
	mrc_qp_attr mrc;

	// What the mask does not name is left uninitialized.
	memset(&mrc, 0xa5, sizeof(mrc));
	if (to_init && hint_count == sizeof(hints) / sizeof(hints[0]))
		return ENOMEM;
	if (to_init)
		mrc.qp_hint = hints[hint_count++] = MRC(mrc_create_qp_hint)(owner, &hint);
	return MRC(mrc_modify_qp)(unwrap(qp), attr, attr_mask, &mrc, to_init ? MRC_QP_HINT : 0);
}

int ibv_query_qp(ibv_qp *qp, ibv_qp_attr *attr, int attr_mask, ibv_qp_init_attr *init_attr)
{
	const Entry entry;
	mrc_qp_init_attr init = {};
	mrc_qp_attr mrc;
	const int error = MRC(mrc_query_qp)(unwrap(qp), attr, attr_mask, &mrc, 0, &init);

	*init_attr = {};
	init_attr->cap = init.cap;
	return error;
}
