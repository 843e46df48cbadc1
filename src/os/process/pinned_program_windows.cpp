// A program is started by its name alone here. But the folder of one that runs, as a server does, cannot be
// removed.

#include "os/process/pinned_program.hpp"

namespace paddock::os {

struct PinnedProgram::Pin {};

PinnedProgram::PinnedProgram(std::filesystem::path name) : name_(std::move(name)) {}
PinnedProgram::~PinnedProgram() = default;
std::filesystem::path PinnedProgram::file() { return name_; }

}  // namespace paddock::os
