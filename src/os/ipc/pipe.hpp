#pragma once

#include <paddock/error.hpp>

#include "os/system/handle.hpp"

namespace paddock::os {

/// A pipe between the loop and a child.
struct Pipe {
  Handle ours;
  Handle theirs;
};
Result<Pipe> pipe_from_child();
Result<Pipe> pipe_to_child();
Result<Handle> null_input();
/// `what` names it in an error.
Result<Handle> duplicate(const Handle& handle, const std::string& what = "a pipe");

}  // namespace paddock::os
