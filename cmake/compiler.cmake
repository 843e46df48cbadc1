set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Every program lands in one folder, because a host looks for its keeper beside itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_program(CCACHE ccache)
if(CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

if(MSVC)
  add_compile_options(/W3 /utf-8 /permissive- /bigobj $<$<BOOL:${PADDOCK_WERROR}>:/WX>)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffunction-sections -fdata-sections
                      $<$<BOOL:${PADDOCK_WERROR}>:-Werror>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports these inside std::string and std::optional, wrongly.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

if(WIN32)
  # Windows 10 1809, the first with pseudoconsoles. zig defines the first too, and in lower case.
  add_compile_definitions(_WIN32_WINNT=0x0a00 NTDDI_VERSION=0x0A000006 UNICODE WIN32_LEAN_AND_MEAN NOMINMAX
                          _CRT_SECURE_NO_WARNINGS)
endif()
if(MINGW)
  add_compile_options(-Wa,-mbig-obj)
endif()

if(PADDOCK_SANITIZE)
  add_compile_options(-fsanitize=${PADDOCK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PADDOCK_SANITIZE})
  # About a fence in Asio. All that we share between threads is under a lock.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()

# Loading libstdc++ takes longer than all else that `paddock run -- true` does.
function(paddock_link_lean target)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT PADDOCK_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed,-z,now)
  endif()
endfunction()

# It needs glibc's archive, which some distributions package apart. Before 2.34, static threads were fragile.
if(PADDOCK_STATIC AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXSourceRuns)
  set(CMAKE_REQUIRED_LINK_OPTIONS -static-pie)
  check_cxx_source_runs("#include <features.h>\nint main() { return !__GLIBC_PREREQ(2, 34); }" PADDOCK_CAN_BE_STATIC)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
endif()

# Drops other systems' files, by the ends of their names, from the list with this name.
function(paddock_keep_native list_name)
  if(WIN32)
    set(foreign "posix|linux|macos")
  elseif(APPLE)
    set(foreign "linux|windows")
  else()
    set(foreign "nonlinux|macos|windows")
  endif()
  list(FILTER ${list_name} EXCLUDE REGEX "_(${foreign})\\.cpp$")
  set(${list_name} ${${list_name}} PARENT_SCOPE)
endfunction()
