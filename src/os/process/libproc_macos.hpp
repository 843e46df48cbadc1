#pragma once

// Records that `proc_pidinfo` gives to anyone, but that Apple's public headers leave out.

#include <libproc.h>

#include <array>
#include <cstdint>
#include <optional>

#include "os/process/process.hpp"

struct socket_info;

namespace paddock::os {

std::vector<socket_info> sockets_of(Pid pid);

/// XNU's `proc_uniqidentifierinfo`.
struct IdentifierRecord {
  static constexpr int flavor = 17;
  std::array<std::uint8_t, 16> program_uuid;
  std::uint64_t serial;
  std::uint64_t parent_serial;
  std::uint32_t version;
  std::uint32_t parent_version;  ///< 0 in 15.0, and filled in by 15.4.
  std::array<std::uint64_t, 2> reserved;
};
static_assert(sizeof(IdentifierRecord) == 56);

/// XNU's `proc_pidcoalitioninfo`.
struct CoalitionRecord {
  static constexpr int flavor = 20;
  std::uint64_t resource_coalition;
  std::array<std::uint64_t, 4> others;
};
static_assert(sizeof(CoalitionRecord) == 40);

/// Nothing unless the kernel fills all of it.
template <class Record>
std::optional<Record> read_record(Pid pid) {
  constexpr int size = sizeof(Record);
  constexpr std::uint64_t zombies_too = 1;
  Record record{};
  if (::proc_pidinfo(static_cast<int>(pid), Record::flavor, zombies_too, &record, size) != size)
    return std::nullopt;
  return record;
}

}  // namespace paddock::os
