// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// usage: many_qps DEVICE COUNT
//
// Makes idle QPs, prints their numbers on one line, and keeps them until its input ends.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <infiniband/verbs.h>

namespace {

template <typename Object>
Object *need(Object *object, const char *what)
{
	if (!object) {
		std::perror(what);
		std::exit(EXIT_FAILURE);
	}
	return object;
}

} // namespace

int main(int argc, char **argv)
{
	if (argc != 3) {
		std::fputs("usage: many_qps DEVICE COUNT\n", stderr);
		return EXIT_FAILURE;
	}

	ibv_device **device = need(ibv_get_device_list(nullptr), "devices");

	while (*device && std::strcmp(ibv_get_device_name(*device), argv[1]))
		device++;

	ibv_context *context = need(ibv_open_device(need(*device, argv[1])), argv[1]);
	ibv_pd *pd = need(ibv_alloc_pd(context), "PD");
	ibv_qp_init_attr init = {};

	init.send_cq = init.recv_cq = need(ibv_create_cq(context, 1, nullptr, nullptr, 0), "CQ");
	init.qp_type = IBV_QPT_RC;
	for (long left = std::strtol(argv[2], nullptr, 10); left > 0; left--)
		std::printf("%u%c", need(ibv_create_qp(pd, &init), "QP")->qp_num,
			    left > 1 ? ',' : '\n');
	std::fflush(stdout);

	while (std::getchar() != EOF)
		;
	return EXIT_SUCCESS;
}
