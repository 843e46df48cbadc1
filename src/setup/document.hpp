#pragma once

#include <string>
#include <vector>

#include "setup/syntax.hpp"

namespace paddock::setup {

/// Keys from the top down. An array's keys are its indices.
using Path = std::vector<std::string>;

Path operator/(Path path, std::string key);

/// A JSON object as its author wrote it. An edit changes only the bytes that it must, in the author's layout,
/// and erasing what was added gives the old bytes back.
class Document {
 public:
  /// A blank text counts as an empty object.
  static Result<Document> parse(std::string source, Dialect dialect);

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] bool has(const Path& path) const { return find(path) != nullptr; }
  /// Null if there is none.
  [[nodiscard]] Json get(const Path& path) const;
  /// Whether it has neither members nor comments.
  [[nodiscard]] bool is_bare() const;

  /// Makes the objects on the way. Those that exist must be objects, or arrays that have the index.
  void set(const Path& path, const Json& value);
  /// Makes the array if there is none.
  void append(const Path& array, const Json& value);
  /// Adds a member to an object that exists, after the one called `after`, or first if there is no such.
  void insert(const Path& path, const Json& value, const std::string& after);
  /// Also erases the containers that this leaves bare.
  void erase(const Path& path);

 private:
  Document(std::string source, Dialect dialect, Node root);

  [[nodiscard]] const Node* find(const Path& path) const;
  [[nodiscard]] bool is_bare(const Node& container) const;
  [[nodiscard]] bool spans_lines(const Node& node) const;
  [[nodiscard]] std::string line_end() const;
  [[nodiscard]] std::string indent_at(std::size_t position) const;
  [[nodiscard]] std::string indent_step() const;
  [[nodiscard]] std::string lay_out(const Json& value, const std::string& indent) const;
  [[nodiscard]] std::size_t before_blanks(std::size_t position) const;
  void add(const Node& parent, std::size_t index, const std::string& key, const Json& value);
  void cut(const Node& parent, const Node& child);
  void reparse();

  std::string source_;
  Dialect dialect_;
  Node root_;
};

}  // namespace paddock::setup
