#include "setup/document.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "text/strings.hpp"

namespace paddock::setup {
namespace {

constexpr std::string_view blanks = " \t\r\n";

Path parent_of(const Path& path) { return {path.begin(), path.end() - 1}; }

}  // namespace

Path operator/(Path path, std::string key) {
  path.push_back(std::move(key));
  return path;
}

Document::Document(std::string source, Dialect dialect, Node root)
    : source_(std::move(source)), dialect_(dialect), root_(std::move(root)) {}

Result<Document> Document::parse(std::string source, Dialect dialect) {
  if (text::trim(source).empty()) source = "{}\n";
  auto root = parse_tree(source, dialect);
  if (!root) return fail(root.error());
  if (root->kind != Node::Kind::object) return fail(ErrorCode::invalid_argument, "it is not a JSON object");
  return Document(std::move(source), dialect, std::move(*root));
}

// Should an edit ever break the syntax, this throws, and nothing has been written yet.
void Document::reparse() { root_ = parse_tree(source_, dialect_).value(); }

const Node* Document::find(const Path& path) const {
  const Node* node = &root_;
  for (const std::string& key : path) {
    // Of two with one name, the hosts take the last.
    const auto child = std::ranges::find(node->children.rbegin(), node->children.rend(), key, &Node::key);
    if (child == node->children.rend()) return nullptr;
    node = &*child;
  }
  return node;
}

Json Document::get(const Path& path) const {
  const Node* node = find(path);
  return node != nullptr ? value_of(*node, source_) : Json();
}

bool Document::is_bare() const { return text::trim(source_) == "{}"; }

bool Document::is_bare(const Node& container) const {
  return before_blanks(container.end - 1) == container.begin + 1;
}

bool Document::spans_lines(const Node& node) const { return source_.find('\n', node.begin) < node.end; }

std::string Document::line_end() const { return text::contains(source_, "\r\n") ? "\r\n" : "\n"; }

std::size_t Document::before_blanks(std::size_t position) const {
  return source_.find_last_not_of(blanks, position - 1) + 1;
}

std::string Document::indent_at(std::size_t position) const {
  const std::size_t line = source_.rfind('\n', position) + 1;
  return source_.substr(line, source_.find_first_not_of(" \t", line) - line);
}

std::string Document::indent_step() const {
  const std::string step = root_.children.empty() ? "" : indent_at(root_.children.front().start);
  return step.empty() ? "  " : step;
}

std::string Document::lay_out(const Json& value, const std::string& indent) const {
  // A dump has tabs and line ends only in its layout, never in its strings.
  const std::string indented = text::replace_all(value.dump(1, '\t'), "\t", indent_step());
  return text::replace_all(indented, "\n", line_end() + indent);
}

void Document::add(const Node& parent, std::size_t index, const std::string& key, const Json& value) {
  const std::vector<Node>& siblings = parent.children;
  const bool opens_up = !spans_lines(parent) && is_bare(parent) && (&parent == &root_ || spans_lines(root_));
  const bool on_own_line = opens_up || spans_lines(parent);
  const std::string outer = indent_at(parent.begin);
  const std::string indent = siblings.empty()
                                 ? outer + indent_step()
                                 : indent_at(siblings[std::min(index, siblings.size() - 1)].start);
  const std::string gap = on_own_line ? line_end() + indent : " ";
  const std::string entry = (parent.kind == Node::Kind::object ? Json(key).dump() + ": " : "") +
                            (on_own_line ? lay_out(value, indent) : value.dump());

  const std::size_t last = before_blanks(parent.end - 1);
  if (index < siblings.size()) {
    source_.insert(siblings[index].start, entry + "," + gap);
  } else if (opens_up) {
    source_.replace(last, parent.end - 1 - last, gap + entry + line_end() + outer);
  } else if (siblings.empty()) {
    source_.insert(last, gap + entry);
  } else if (siblings.back().comma) {
    source_.insert(last, gap + entry + ",");
  } else {
    source_.insert(last, gap + entry).insert(siblings.back().end, ",");
  }
  reparse();
}

void Document::set(const Path& path, const Json& value) {
  if (const Node* old = find(path)) {
    source_.replace(old->begin, old->end - old->begin, value.dump());
    reparse();
  } else if (const Node* parent = find(parent_of(path))) {
    add(*parent, parent->children.size(), path.back(), value);
  } else {
    set(parent_of(path), Json::object({{path.back(), value}}));
  }
}

void Document::append(const Path& array, const Json& value) {
  if (const Node* parent = find(array)) return add(*parent, parent->children.size(), "", value);
  set(array, Json::array({value}));
}

void Document::insert(const Path& path, const Json& value, const std::string& after) {
  const Node* earlier = find(parent_of(path) / after);
  const Node& parent = *find(parent_of(path));
  const auto index = earlier != nullptr ? earlier - parent.children.data() + 1 : 0;
  add(parent, static_cast<std::size_t>(index), path.back(), value);
}

void Document::cut(const Node& parent, const Node& child) {
  // From the back, so that the positions before each cut hold.
  if (child.comma) source_.erase(*child.comma, 1);
  if (&child != &parent.children.back()) {
    source_.erase(child.start, source_.find_first_not_of(blanks, child.end) - child.start);
    return;
  }
  const std::optional<std::size_t> comma = parent.children.size() > 1 ? (&child - 1)->comma : std::nullopt;
  std::size_t from = before_blanks(child.start);
  // A line end that may close a comment has to stay, unless another follows.
  const std::size_t line = std::max(source_.rfind('\n', from - 1) + 1, comma.value_or(parent.begin));
  const bool after_comment = source_.find("//", line) < from;
  const bool ends_line = source_[source_.find_first_not_of(" \t\r", child.end)] == '\n';
  if (after_comment && !ends_line) from = child.start;
  source_.erase(from, child.end - from);
  if (comma && !child.comma) source_.erase(*comma, 1);
}

void Document::erase(const Path& path) {
  const Path above = parent_of(path);
  cut(*find(above), *find(path));
  reparse();
  const Node& parent = *find(above);
  if (!is_bare(parent)) return;
  if (!above.empty()) return erase(above);
  source_.replace(parent.begin, parent.end - parent.begin, "{}");
  reparse();
}

}  // namespace paddock::setup
