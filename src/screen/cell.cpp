#include "screen/cell.hpp"

#include <utf8proc.h>

namespace paddock::screen {

int width_of(char32_t code_point) {
  if (code_point < 0x300) return 1;  // The first combining mark.
  // Programs lay out their text by wcwidth(), so follow it in the two places where utf8proc does not.
  const bool ends_hangul_syllable =
      (code_point >= 0x1160 && code_point <= 0x11FF) || (code_point >= 0xD7B0 && code_point <= 0xD7FB);
  if (ends_hangul_syllable) return 0;
  const utf8proc_property_t* property = utf8proc_get_property(static_cast<utf8proc_int32_t>(code_point));
  if (property->category == UTF8PROC_CATEGORY_MC) return 1;
  return static_cast<int>(property->charwidth);
}

}  // namespace paddock::screen
