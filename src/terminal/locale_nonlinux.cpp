#include "terminal/locale.hpp"

namespace paddock::terminal {

// Older releases of macOS have no C.UTF-8.
Environment utf8_locale() { return {{"LC_CTYPE", "en_US.UTF-8"}}; }

}  // namespace paddock::terminal
