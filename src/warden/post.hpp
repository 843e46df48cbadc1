#pragma once

// An app that has loaded `paddock-runtime/register` or called `paddock.install()` spawns its children itself,
// so no keeper can be their parent. It has one warden instead. The app wears each child's mark for as long as
// it takes to fork, and the warden stops the wearers when the app has ended that child, or has itself ended.

#include <paddock/error.hpp>
#include <string>

#include "os/process/process.hpp"

namespace paddock::warden {

/// Gives the app a warden, unless it has one. Answers with the folder that `Desk` describes. Call it before
/// any thread is started.
///
/// On Windows it puts the app into a job that ends with it. No warden is needed then, and the answer is
/// empty.
Result<std::string> post(const os::ProcessEntry& app, Duration grace);

}  // namespace paddock::warden
