#pragma once

// Work that no server answers for, since its own is suspended or dead. The ledger stands in.

#include "control/client.hpp"
#include "ledger/record.hpp"

namespace paddock::cli {

struct Unattended {
  /// Calls `visit` as `Client::for_each` does, and gathers the work of the other servers.
  static Unattended beside(const std::function<void(control::Client&)>& visit, const std::string& id = {});

  /// As a server would list them, with their processes.
  [[nodiscard]] std::vector<json::Json> rows() const;
  /// Stops them all, and answers with how each has ended that was still there.
  [[nodiscard]] std::vector<json::Json> stop(StopCause cause) const;

  std::vector<ledger::Record> records{};
  std::vector<Error> failures{};
};

}  // namespace paddock::cli
