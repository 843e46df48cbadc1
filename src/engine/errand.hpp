#pragma once

#include "engine/claims.hpp"
#include "engine/invocation.hpp"

namespace paddock::engine {

/// A command that is about to start containers, in the process that will become its client.
class Errand {
 public:
  /// Nothing if it is no range's to follow, or cannot be followed without a change in what it does.
  /// `program` is the real client, and `environment` the one that it will get.
  static std::optional<Errand> begin(const std::filesystem::path& home, const std::filesystem::path& program,
                                     const std::string& client_name, const Words& arguments,
                                     const Words& environment);

  /// For the client.
  [[nodiscard]] const Words& arguments() const { return arguments_; }
  /// Completes the claim, which can take a while, and so is left to the watcher. Until then it must stay in
  /// the command's folder. False if there is nothing to watch.
  bool find_services();

  ClaimFile file;

 private:
  Errand(ClaimFile its_file, Invocation call, Words arguments, Words environment)
      : file(std::move(its_file)),
        call_(std::move(call)),
        arguments_(std::move(arguments)),
        environment_(std::move(environment)) {}
  /// False if the engine does not answer.
  bool note_what_runs();
  /// Has the range name whatever the command starts as left.
  void give_up(std::string why);

  Invocation call_;
  std::string what_;
  Words arguments_;
  Words environment_;
  Words compose_;  ///< Up to its subcommand.
};

}  // namespace paddock::engine
