#pragma once

#include <string>

#include "json/json.hpp"

namespace paddock::cli {

struct TableStyle {
  enum class Shows { live_work, all_work };
  Shows shows = Shows::live_work;
  std::size_t width = 0;  ///< 0 for no limit.
  bool in_colour = false;
  bool with_processes = false;
};

/// For a person: what `paddock ps --json` holds. Empty if there is nothing to show.
std::string ps_table(const json::Json& all, const TableStyle& style);

}  // namespace paddock::cli
