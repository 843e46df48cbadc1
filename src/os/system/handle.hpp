#pragma once

#include <cstdint>
#include <utility>

namespace paddock::os {

/// A descriptor, or a Windows `HANDLE`, that someone else owns.
using Native = std::intptr_t;
inline constexpr Native no_handle = -1;

/// Owns one. No child inherits it unless it is passed on by name.
class Handle {
 public:
  Handle() = default;
  explicit Handle(Native native) : native_(native) {}
  Handle(Handle&& other) noexcept : native_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    if (this != &other) {
      close();
      native_ = other.release();
    }
    return *this;
  }
  ~Handle() { close(); }

  explicit operator bool() const { return native_ != no_handle; }
  [[nodiscard]] Native native() const { return native_; }
  [[nodiscard]] int fd() const { return static_cast<int>(native_); }
  Native release() { return std::exchange(native_, no_handle); }
  void close();

 private:
  Native native_ = no_handle;
};

}  // namespace paddock::os
