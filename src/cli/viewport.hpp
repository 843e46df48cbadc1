#pragma once

#include <paddock/terminal.hpp>

#include "os/terminal/raw_terminal.hpp"

namespace paddock::cli {

/// Shows frames on the alternate screen of a person's terminal, above one line of status. A frame of another
/// size is refitted for the showing alone. Destroying this gives the terminal back as it was.
class Viewport {
 public:
  Viewport(std::unique_ptr<os::RawTerminal> terminal, std::string status);
  Viewport(const Viewport&) = delete;
  Viewport& operator=(const Viewport&) = delete;
  ~Viewport();

  void show(Frame frame);
  /// Follows the status, until it is replaced.
  void warn(const std::string& warning);
  void draw() const;

 private:
  std::unique_ptr<os::RawTerminal> terminal_;
  std::string status_;
  std::string warning_;
  Frame frame_{.cols = 2, .rows = 1};
};

}  // namespace paddock::cli
