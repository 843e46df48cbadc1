# Programs for any system, built on Debian with zig, which carries each one's C headers and library.
# ZIG_TARGET is zig's name for the system, such as x86_64-linux-gnu.2.17, aarch64-macos or x86_64-windows-gnu.
find_program(ZIG zig REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${ZIG_TARGET}")

if(ZIG_TARGET MATCHES "-linux")
  set(CMAKE_SYSTEM_NAME Linux)
  # musl takes the size of a thread's stack from this. Its own 128 KiB is too little for our buffers.
  set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-z,stack-size=8388608)
  set(archive_format gnu)
elseif(ZIG_TARGET MATCHES "-windows")
  set(CMAKE_SYSTEM_NAME Windows)
  set(archive_format gnu)
elseif(ZIG_TARGET MATCHES "-macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(archive_format darwin)
  # CMake insists on knowing this tool, which only shared libraries need.
  find_program(CMAKE_INSTALL_NAME_TOOL false)
else()
  message(FATAL_ERROR "ZIG_TARGET is '${ZIG_TARGET}', which names none of linux, windows and macos")
endif()

set(CMAKE_C_COMPILER "${ZIG}" cc -target ${ZIG_TARGET})
set(CMAKE_CXX_COMPILER "${ZIG}" c++ -target ${ZIG_TARGET})
foreach(language C CXX)
  # By default zig adds debug information, even to the C++ library that it builds at the first link, and a sanitizer
  # to whatever is not optimised.
  set(CMAKE_${language}_FLAGS_INIT "-s -fno-sanitize=undefined")
  set(CMAKE_${language}_ARCHIVE_CREATE "\"${ZIG}\" ar qcs --format=${archive_format} <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
endforeach()
set(PADDOCK_BORROW_FROM_DEBIAN ON)
