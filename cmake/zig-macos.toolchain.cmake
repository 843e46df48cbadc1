# macOS programs, built on Debian with zig, which carries Apple's C headers. Nothing here can run them.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
find_program(ZIG zig REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG)
set(CMAKE_C_COMPILER "${ZIG}" cc -target aarch64-macos)
set(CMAKE_CXX_COMPILER "${ZIG}" c++ -target aarch64-macos)
foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT -fno-sanitize=undefined) # zig turns it on for whatever is not optimised.
  set(CMAKE_${language}_ARCHIVE_CREATE "\"${ZIG}\" ar qcs --format=darwin <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
endforeach()
# CMake insists on knowing this tool, which only shared libraries need.
find_program(CMAKE_INSTALL_NAME_TOOL false)
set(PADDOCK_BORROW_FROM_DEBIAN ON)
