#include "os/file/removal_watch.hpp"

namespace paddock::os {

RemovalWatch::RemovalWatch(const std::filesystem::path& /*file*/) {}

void RemovalWatch::clear() const {}

}  // namespace paddock::os
