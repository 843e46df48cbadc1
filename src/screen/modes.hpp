#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <optional>

namespace paddock::screen {

/// The DEC private modes that are plain switches, by their numbers.
enum class Mode {
  application_cursor_keys = 1,
  reverse_video = 5,
  autowrap = 7,
  mouse_presses = 9,
  cursor_visible = 25,
  reverse_wrap = 45,
  application_keypad = 66,
  mouse_clicks = 1000,
  mouse_drags = 1002,
  mouse_motion = 1003,
  focus_events = 1004,
  mouse_in_sgr = 1006,
  bracketed_paste = 2004,
};

class Modes {
 public:
  static constexpr std::array all{Mode::application_cursor_keys,
                                  Mode::reverse_video,
                                  Mode::autowrap,
                                  Mode::mouse_presses,
                                  Mode::cursor_visible,
                                  Mode::reverse_wrap,
                                  Mode::application_keypad,
                                  Mode::mouse_clicks,
                                  Mode::mouse_drags,
                                  Mode::mouse_motion,
                                  Mode::focus_events,
                                  Mode::mouse_in_sgr,
                                  Mode::bracketed_paste};

  bool insert = false;
  bool newline = false;  ///< LF also returns the carriage.
  int cursor_shape = 0;

  Modes() {
    set(Mode::autowrap, true);
    set(Mode::cursor_visible, true);
  }

  static std::optional<Mode> find(int number) {
    const auto mode = static_cast<Mode>(number);
    return index(mode) < all.size() ? std::optional(mode) : std::nullopt;
  }

  bool operator[](Mode mode) const { return on_[index(mode)]; }

  void set(Mode mode, bool on) {
    // The ways to track the mouse are one setting: choosing or ending any of them ends the others.
    constexpr std::array tracking{Mode::mouse_presses, Mode::mouse_clicks, Mode::mouse_drags,
                                  Mode::mouse_motion};
    if (std::ranges::find(tracking, mode) != tracking.end()) {
      for (const Mode other : tracking) on_[index(other)] = false;
    }
    on_[index(mode)] = on;
  }

 private:
  static constexpr std::size_t index(Mode mode) { return std::ranges::find(all, mode) - all.begin(); }

  std::bitset<all.size()> on_;
};

}  // namespace paddock::screen
