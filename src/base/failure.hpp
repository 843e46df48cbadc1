#pragma once

#include <paddock/error.hpp>
#include <string>
#include <utility>

namespace paddock {

inline tl::unexpected<Error> fail(ErrorCode code, std::string message) {
  return tl::unexpected(Error{code, std::move(message)});
}

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected(std::move(error)); }

}  // namespace paddock
