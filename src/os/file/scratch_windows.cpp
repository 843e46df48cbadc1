#include "os/file/scratch.hpp"
#include "os/system/error.hpp"

namespace paddock::os {

// Each user has a temporary folder of their own.
Result<std::filesystem::path> runtime_folder() {
  std::error_code error;
  auto folder = std::filesystem::temp_directory_path(error) / "paddock";
  if (!error) std::filesystem::create_directory(folder, error);
  if (error) return cannot("make a temporary folder", error);
  return folder;
}

std::vector<std::filesystem::path> runtime_files(std::string_view suffix) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  std::filesystem::directory_iterator next(runtime_folder().value_or(std::filesystem::path()), error);
  for (; !error && next != std::filesystem::directory_iterator(); next.increment(error)) {
    if (next->path().extension() == suffix) files.push_back(next->path());
  }
  return files;
}

// Only watched shells have scratch folders, and no shell is watched here.
void sweep_scratch() {}

}  // namespace paddock::os
