#pragma once

// The files that are setup's alone. They stand between a host and Paddock, so that the host still works when
// Paddock has been moved or removed.

#include <map>

#include "agent/agent.hpp"
#include "setup/plan.hpp"
#include "setup/request.hpp"

namespace paddock::setup {

/// Plans to write the script, or with no content to remove it. False, with a note, if the file is the
/// person's.
Result<bool> plan_script(const std::filesystem::path& file, Content content, const std::string& purpose,
                         Plan& plan);

/// A program that becomes `shell` under Paddock.
std::string launcher_for(const Request& request, const std::string& shell);

using Variables = std::map<std::string, std::string>;

/// The variables that make bash and zsh read the start-up files in that folder.
Variables start_up_variables(const std::filesystem::path& folder);
/// Plans those files, by which a shell starts itself again under Paddock. `own` has what
/// those variables would be without Paddock, unless the host says. False if the files cannot be used.
Result<bool> plan_start_up_files(const Request& request, agent::Kind host,
                                 const std::filesystem::path& folder, const Variables& own, Plan& plan);

struct Script {
  std::filesystem::path file;
  std::string content;
};

/// As `plan_script`, for files that work only together. None is written if one is the person's.
Result<bool> plan_scripts(Goal goal, const std::vector<Script>& scripts, const std::string& purpose,
                          Plan& plan);

std::vector<Script> opencode_plugin(const Request& request, const std::filesystem::path& folder,
                                    const Variables& start_up);
std::vector<Script> claude_mod(const Request& request, const std::filesystem::path& folder);

}  // namespace paddock::setup
