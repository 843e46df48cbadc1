#pragma once

#include <utility>

namespace paddock {

/// Makes the object for a static reference. An app may call `exit` with its runtime alive, and the runtime's
/// threads then run on while every ordinary static is destroyed.
template <class T, class... Arguments>
T& immortal(Arguments&&... arguments) {
  return *new T(std::forward<Arguments>(arguments)...);
}

}  // namespace paddock
