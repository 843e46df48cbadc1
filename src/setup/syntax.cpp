#include "setup/syntax.hpp"

#include <algorithm>

#include "base/failure.hpp"

namespace paddock::setup {
namespace {

class Parser {
 public:
  Parser(std::string_view source, Dialect dialect) : source_(source), dialect_(dialect) {}

  Result<Node> whole() {
    take("\xEF\xBB\xBF");
    Node root;
    if (skip() && value(root, 0) && skip() && (rest().empty() || refuse("text after the end"))) return root;
    const auto line = std::ranges::count(source_.substr(0, at_), '\n') + 1;
    return fail(ErrorCode::invalid_argument, "line " + std::to_string(line) + " has " + fault_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return source_.substr(at_); }

  bool take(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void advance_to(std::size_t position) { at_ = std::min(position, source_.size()); }

  bool refuse(std::string fault) {
    fault_ = std::move(fault);
    return false;
  }

  /// Passes over blanks and comments.
  bool skip() {
    while (true) {
      advance_to(source_.find_first_not_of(" \t\r\n", at_));
      if (!rest().starts_with("//") && !rest().starts_with("/*")) return true;
      if (dialect_ == Dialect::strict) return refuse("a comment, which the host does not allow");
      if (take("//")) {
        advance_to(source_.find('\n', at_));
        continue;
      }
      const auto close = source_.find("*/", at_ + 2);
      if (close == std::string_view::npos) return refuse("a comment that never ends");
      at_ = close + 2;
    }
  }

  bool scalar() {
    const std::size_t begin = at_;
    if (take("\"")) {
      while (!rest().empty() && !take("\"")) advance_to(at_ + (source_[at_] == '\\' ? 2 : 1));
    } else {
      advance_to(source_.find_first_of(" \t\r\n,:[]{}/", at_));
    }
    if (Json::accept(source_.substr(begin, at_ - begin))) return true;
    at_ = begin;
    return refuse("no valid value where one is due");
  }

  bool key(Node& member) {
    if (!rest().starts_with('"') || !scalar()) return refuse("no name in double quotes where one is due");
    member.key = Json::parse(source_.substr(member.start, at_ - member.start)).get<std::string>();
    return skip() && (take(":") || refuse("no colon after a name")) && skip();
  }

  bool children(Node& parent, std::string_view close, int depth) {
    if (!skip()) return false;
    if (take(close)) return true;
    while (true) {
      Node child{.key = std::to_string(parent.children.size()), .start = at_};
      if (parent.kind == Node::Kind::object && !key(child)) return false;
      if (!value(child, depth + 1) || !skip()) return false;
      if (take(",")) child.comma = at_ - 1;
      const bool has_comma = parent.children.emplace_back(std::move(child)).comma.has_value();
      if (!has_comma) return take(close) || refuse("no ',' or '" + std::string(close) + "' where one is due");
      if (!skip()) return false;
      if (!take(close)) continue;
      return dialect_ == Dialect::comments_and_trailing_commas ||
             refuse("a bracket after a comma, which the host does not allow");
    }
  }

  bool value(Node& node, int depth) {
    constexpr int deepest = 200;
    if (depth > deepest) return refuse("too many levels");
    node.begin = at_;
    if (take("{")) {
      node.kind = Node::Kind::object;
    } else if (take("[")) {
      node.kind = Node::Kind::array;
    }
    const std::string_view close = node.kind == Node::Kind::object ? "}" : "]";
    const bool valid = node.kind == Node::Kind::scalar ? scalar() : children(node, close, depth);
    node.end = at_;
    return valid;
  }

  std::string_view source_;
  Dialect dialect_;
  std::size_t at_ = 0;
  std::string fault_;
};

}  // namespace

Result<Node> parse_tree(std::string_view source, Dialect dialect) { return Parser(source, dialect).whole(); }

Json value_of(const Node& node, std::string_view source) {
  if (node.kind == Node::Kind::scalar) return Json::parse(source.substr(node.begin, node.end - node.begin));
  Json value = node.kind == Node::Kind::object ? Json::object() : Json::array();
  for (const Node& child : node.children) {
    (value.is_object() ? value[child.key] : value.emplace_back()) = value_of(child, source);
  }
  return value;
}

}  // namespace paddock::setup
