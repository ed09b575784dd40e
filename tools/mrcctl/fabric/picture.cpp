// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A drawing of each plane, in SVG. Of a long row it shows the first nodes and the last.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "files.h"

namespace mrcctl::fabric {
namespace {

constexpr size_t most_switches = 6, most_hosts = 2;
constexpr double margin = 20, box_height = 24, row_step = 80, plane_step = 250;
constexpr double character_width = 7.3, gap = 24;

std::string escaped(std::string_view text)
{
	std::string result;

	for (char c : text)
		result += c == '<' || c == '>' || c == '&' ? fmt::format("&#{};", int{ c }) :
							     std::string(1, c);
	return result;
}

// The nodes that are drawn. Where some are left out, the last follows an ellipsis.
struct Row {
	std::vector<uint32_t> shown;
	bool elided;

	Row(std::vector<uint32_t> all, size_t most)
		: shown(std::move(all)), elided(shown.size() > most)
	{
		if (elided)
			shown.erase(shown.begin() + static_cast<ptrdiff_t>(most) - 1,
				    shown.end() - 1);
	}
};

std::vector<uint32_t> count_to(uint32_t count)
{
	std::vector<uint32_t> numbers;

	while (numbers.size() < count)
		numbers.push_back(numbers.size());
	return numbers;
}

class Drawing {
public:
	explicit Drawing(const Design &design);
	std::string finish();

private:
	struct Point {
		double x, y;
	};

	void place(const Row &row, Role role, uint32_t plane, double left, double width);
	void draw_plane(uint32_t plane);
	void join_nodes(Node upper, Node lower);

	const Design &design_;
	Row spines_, leaves_;
	std::vector<Row> hosts_;
	double box_width_ = 0, width_;
	std::map<Node, Point> places_;
	std::string lines_, boxes_;
};

Drawing::Drawing(const Design &design)
	: design_(design), spines_(count_to(design.spines), most_switches),
	  leaves_(count_to(design.leaves), most_switches)
{
	size_t longest = 0;

	for (uint32_t leaf : leaves_.shown) {
		std::vector<uint32_t> hosts;

		for (uint32_t port = 0; port < design.hosts_per_leaf; port++)
			if (auto host = design.seats[leaf * design.hosts_per_leaf + port])
				hosts.push_back(*host);
		for (uint32_t host : hosts_.emplace_back(hosts, most_hosts).shown)
			longest = std::max(longest, design.hosts[host].name.size());
	}
	for (Node node : design.switches())
		longest = std::max(longest, design.name(node).size());
	box_width_ = static_cast<double>(longest + 2) * character_width;
	width_ = std::max(560.0, (box_width_ + gap) * static_cast<double>(std::max(
							      spines_.shown.size(),
							      most_hosts * leaves_.shown.size())));
}

void Drawing::place(const Row &row, Role role, uint32_t plane, double left, double width)
{
	constexpr const char *classes[] = { "host", "leaf", "spine" };
	double step = width / static_cast<double>(std::max<size_t>(row.shown.size(), 1));
	double y = plane * plane_step - static_cast<int>(role) * row_step, x = left - step / 2;

	for (uint32_t n : row.shown) {
		places_[{ role, plane, n }] = { x += step, y };
		boxes_ += fmt::format(
			"<rect class='{}' x='{:.0f}' y='{}' width='{:.0f}' height='{}' rx='4'/>"
			"<text x='{:.0f}' y='{}'>{}</text>\n",
			classes[static_cast<int>(role)], x - box_width_ / 2, y - box_height / 2,
			box_width_, box_height, x, y + 4,
			escaped(design_.name({ role, plane, n })));
	}
	if (row.elided)
		boxes_ += fmt::format("<text x='{:.0f}' y='{}'>...</text>\n", x - step / 2, y + 4);
}

void Drawing::join_nodes(Node upper, Node lower)
{
	Point top = places_.at(upper), bottom = places_.at(lower);

	lines_ += fmt::format("<path d='M{:.0f} {}L{:.0f} {}'/>\n", top.x, top.y + box_height / 2,
			      bottom.x, bottom.y - box_height / 2);
}

void Drawing::draw_plane(uint32_t plane)
{
	double column = width_ / static_cast<double>(leaves_.shown.size()), left = margin;

	boxes_ += fmt::format("<text class='title' x='{}' y='{}'>Plane {}</text>\n", margin,
			      plane * plane_step - 2 * row_step - box_height, plane);
	place(spines_, Role::spine, plane, margin, width_);
	place(leaves_, Role::leaf, plane, margin, width_);
	for (size_t i = 0; i < leaves_.shown.size(); i++, left += column) {
		Node leaf = { Role::leaf, plane, leaves_.shown[i] };

		place(hosts_[i], Role::host, plane, left, column);
		for (uint32_t spine : spines_.shown)
			join_nodes({ Role::spine, plane, spine }, leaf);
		for (uint32_t host : hosts_[i].shown)
			join_nodes(leaf, { Role::host, plane, host });
	}
}

std::string Drawing::finish()
{
	for (uint32_t plane = 1; plane <= design_.planes; plane++)
		draw_plane(plane);
	return fmt::format(
		"<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1}' "
		"font-family='monospace' font-size='12'>\n"
		"<style>text{{text-anchor:middle}} .title{{text-anchor:start;font-weight:bold}} "
		"path{{stroke:#999}} .spine{{fill:#fdd9a0}} .leaf{{fill:#b9dcf7}} "
		".host{{fill:#c8e6c0}}</style>\n"
		"<rect width='{0:.0f}' height='{1}' fill='white'/>\n"
		"<text class='title' x='{2}' y='30'>hosts: {3}, planes: {4}, leaves in each: {5}, "
		"spines in each: {6}</text>\n{7}{8}</svg>\n",
		width_ + 2 * margin, design_.planes * plane_step + 2 * margin, margin,
		design_.hosts.size(), design_.planes, design_.leaves, design_.spines, lines_,
		boxes_);
}

} // namespace

std::string picture(const Design &design)
{
	return Drawing(design).finish();
}

} // namespace mrcctl::fabric
