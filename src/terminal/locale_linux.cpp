#include "terminal/locale.hpp"

namespace paddock::terminal {

Environment utf8_locale() { return {{"LANG", "C.UTF-8"}}; }

}  // namespace paddock::terminal
