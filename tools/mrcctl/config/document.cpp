// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// yaml-cpp's own tree follows aliases without bound, so this builds one from its events.
#include "document.h"

#include <algorithm>
#include <map>
#include <sstream>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

namespace mrcctl::config {
namespace {

constexpr size_t max_depth = 32;
// A node weighs its text and a little more, and an alias as much as what it stands for.
constexpr size_t node_weight = 16;
constexpr size_t max_weight = 2 * max_file_size;
// The scanner holds all of a [...] or {...} in memory before the first event.
constexpr ptrdiff_t max_flow_marks = 500'000;

int line_at_end(std::string_view text)
{
	return static_cast<int>(std::ranges::count(text, '\n')) + 1;
}

// yaml-cpp decodes the text. But it would take some control characters for the end of the file and
// drop the rest, and it knows neither a CR alone nor the no-break spaces of text from a web page.
std::string clean(std::string_view text)
{
	constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
	// Such zeros pad the characters of UTF-16 and UTF-32, whereas a long run of them is damage.
	bool padded = text.substr(0, 4).find('\0') != text.npos &&
		      text.find(std::string(8, '\0')) == text.npos;
	std::string_view no_break_space = padded ? "\xa0" : "\xc2\xa0";
	std::string result;

	if (padded && text.size() % 2)
		throw Error(line_at_end(text),
			    "this is not valid text: it ends in half a character");
	while (text.starts_with(byte_order_mark))
		text.remove_prefix(byte_order_mark.size());

	const size_t last = text.find_last_not_of('\0');

	for (size_t i = 0; i < text.size(); i++) {
		auto c = static_cast<unsigned char>(text[i]);
		std::string_view rest = text.substr(i + 1);
		int zeros = (i && !text[i - 1]) + (rest.empty() || !rest[0]);

		// With padding, a byte between two zeros is a whole character. For a CR, one zero
		// will do: if it were missed, a comment would swallow the next line.
		if (padded && (!c || zeros < (c == '\r' ? 1 : 2))) {
			result += text[i];
		} else if (c == '\x1a' && i == last) {
			result += '\n'; // DOS ended a file so
		} else if (c < ' ' && c != '\t' && c != '\n' && c != '\r') {
			throw Error(line_at_end(result),
				    fmt::format("control character {:#04x}: this is not text", c));
		} else if (text.substr(i).starts_with(no_break_space)) {
			result += ' ';
			i += no_break_space.size() - 1;
		} else {
			size_t next = rest.find_first_not_of('\0');

			result += c == '\r' && (next == rest.npos || rest[next] != '\n') ? '\n' :
											   text[i];
		}
	}
	return result;
}

class Builder : public YAML::EventHandler {
public:
	NodePtr root;

	void OnDocumentStart(const YAML::Mark &) override
	{
	}

	void OnDocumentEnd() override
	{
	}

	void OnNull(const YAML::Mark &mark, YAML::anchor_t anchor) override
	{
		open(Node::Kind::null, mark, anchor);
		close();
	}

	void OnScalar(const YAML::Mark &mark, const std::string &, YAML::anchor_t anchor,
		      const std::string &value) override
	{
		open(Node::Kind::scalar, mark, anchor);
		charge(value.size(), mark);
		open_.back().node.text = value;
		close();
	}

	void OnAlias(const YAML::Mark &mark, YAML::anchor_t anchor) override
	{
		auto found = anchors_.find(anchor);

		if (found == anchors_.end())
			throw Error(mark.line + 1, "an alias stands inside its own anchor");
		charge(found->second.weight, mark);
		attach(found->second, mark.line + 1);
	}

	void OnSequenceStart(const YAML::Mark &mark, const std::string &, YAML::anchor_t anchor,
			     YAML::EmitterStyle::value) override
	{
		open(Node::Kind::list, mark, anchor);
	}

	void OnMapStart(const YAML::Mark &mark, const std::string &, YAML::anchor_t anchor,
			YAML::EmitterStyle::value) override
	{
		open(Node::Kind::mapping, mark, anchor);
	}

	void OnSequenceEnd() override
	{
		close();
	}

	void OnMapEnd() override
	{
		close();
	}

private:
	struct Open {
		Node node;
		YAML::anchor_t anchor;
		size_t weight_before;
		size_t height;
	};

	struct Closed {
		NodePtr node;
		size_t weight;
		size_t height;
	};

	void charge(size_t weight, const YAML::Mark &mark)
	{
		weight_ += weight;
		if (weight_ > max_weight)
			throw Error(mark.line + 1, "too many values, counting those of aliases");
	}

	void check_depth(size_t height, int line) const
	{
		if (open_.size() + height > max_depth)
			throw Error(line, fmt::format("nested more than {} deep", max_depth));
	}

	void open(Node::Kind kind, const YAML::Mark &mark, YAML::anchor_t anchor)
	{
		check_depth(1, mark.line + 1);
		open_.push_back({ { kind, mark.line + 1, {}, {} }, anchor, weight_, 1 });
		charge(node_weight, mark);
	}

	void close()
	{
		Open top = std::move(open_.back());
		Closed closed = { std::make_shared<Node>(std::move(top.node)),
				  weight_ - top.weight_before, top.height };

		open_.pop_back();
		if (top.anchor != YAML::NullAnchor)
			anchors_[top.anchor] = closed;
		attach(closed, closed.node->line);
	}

	void attach(const Closed &child, int line)
	{
		check_depth(child.height, line);
		if (open_.empty()) {
			root = child.node;
			return;
		}
		open_.back().node.children.push_back(child.node);
		open_.back().height = std::max(open_.back().height, child.height + 1);
	}

	std::vector<Open> open_;
	std::map<YAML::anchor_t, Closed> anchors_;
	size_t weight_ = 0;
};

// The slips that YAML's own words explain worst.
std::string hint(const std::string &text, int line)
{
	std::istringstream stream(text);
	std::string content;

	while (line-- > 0)
		std::getline(stream, content);
	// In UTF-16 or UTF-32, this leaves the ASCII characters.
	std::erase(content, '\0');
	std::ranges::replace(content, '\r', ' ');
	content += ' ';
	for (const char *ending : { ":: ", "::,", "::]", "::}" })
		if (content.find(ending) != std::string::npos)
			return "; an address that ends in \"::\" needs quotes";
	if (content.find('\t') < content.find_first_not_of(" \t"))
		return "; indent with spaces, not tabs";
	if (content.starts_with("```"))
		return "; remove the fences of Markdown";
	return "";
}

// A "---" may follow the document, but nothing after it.
void expect_end(YAML::Parser &parser)
{
	Builder rest;

	if (parser.HandleNextDocument(rest) &&
	    (rest.root->kind != Node::Kind::null || parser.HandleNextDocument(rest)))
		throw Error(rest.root->line, "a second YAML document, or stray text, starts here");
}

} // namespace

NodePtr parse_document(std::string_view bytes)
{
	if (bytes.size() > max_file_size)
		throw Error(0, "the file is larger than 16 MiB");

	std::string text = clean(bytes);
	auto is_flow_mark = [](char c) { return c == '[' || c == '{' || c == ','; };

	if (std::ranges::count_if(text, is_flow_mark) > max_flow_marks)
		throw Error(0, fmt::format("more than {} brackets and commas", max_flow_marks));

	try {
		std::istringstream stream(text);
		YAML::Parser parser(stream);
		Builder builder;

		if (!parser.HandleNextDocument(builder) || builder.root->kind == Node::Kind::null)
			throw Error(0, "the file is empty");
		expect_end(parser);
		return builder.root;
	} catch (const YAML::Exception &error) {
		int line = error.mark.line + 1;

		throw Error(line, fmt::format("bad YAML: {}{}", error.msg, hint(text, line)));
	}
}

} // namespace mrcctl::config
