#pragma once

#include "setup/document.hpp"
#include "setup/plan.hpp"

namespace paddock::setup {

/// A place where setup may add something, which must be a container of this type if it exists.
struct Place {
  Path path;
  Json::value_t type = Json::value_t::object;
};

/// One of a host's JSON files, with the edits that are planned for it.
struct Settings {
  /// Fails if the file cannot be parsed, or has something else at one of the places.
  static Result<Settings> open(const std::filesystem::path& file, Dialect dialect,
                               const std::vector<Place>& places);

  /// Adds the edits, if there are any. A file that they leave bare is deleted, unless it is a link.
  void add_to(Plan& plan) const;

  std::filesystem::path file;
  Content before;
  Document document;
  std::vector<std::string> summary{};
};

}  // namespace paddock::setup
