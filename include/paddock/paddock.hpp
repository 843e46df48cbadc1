#pragma once

#include <paddock/runtime.hpp>  // IWYU pragma: export
