#pragma once

// The words that Paddock's hook gives to Gemini CLI's shell tool, and the policy that setup writes for them.

#include <filesystem>
#include <string>

namespace paddock::setup::gemini {

/// One line of shell that runs nothing after it, and ends in an open comment.
std::string probe();
/// What the shell tool says of that line, unless it ran in a sandbox.
inline constexpr std::string_view sign_of_no_sandbox = "Exit Code: 86";

/// The command that stands for opaque input. Wherever there are rules, it is one that the policy asks about.
std::string as_judged(const std::string& opaque, const std::filesystem::path& project);

std::string policy();

}  // namespace paddock::setup::gemini
