#pragma once

#include <memory>
#include <paddock/status.hpp>

namespace paddock::range {

/// Keeps from a model the secrets that a shell has put into command lines. An argument is shown only if the
/// model has written it, or it names a file. Copies are cheap.
class Discretion {
 public:
  /// This one hides nothing.
  Discretion() = default;
  Discretion(std::string_view written, std::filesystem::path folder);

  /// More that the model has written, such as input.
  void add(std::string_view written);

  /// These two look at files, and so may block.
  [[nodiscard]] std::string shown(const Process& process) const;
  void apply(std::vector<Process>& processes) const;

  [[nodiscard]] bool hides() const { return written_ != nullptr; }

 private:
  std::shared_ptr<const std::string> written_;
  std::filesystem::path folder_;
};

}  // namespace paddock::range
