find_package(Threads REQUIRED)
if(PADDOCK_BORROW_FROM_DEBIAN)
  include("${CMAKE_CURRENT_LIST_DIR}/borrowed.cmake")
else()
  find_package(tl-expected REQUIRED)
endif()
if(WIN32)
  link_libraries(advapi32 bcrypt iphlpapi ntdll shell32 ws2_32)
endif()

# These are used as headers alone, and privately, so an installed Paddock does not need them.
function(paddock_find_headers target header)
  find_path(${target}_INCLUDE_DIR ${header} REQUIRED)
  add_library(paddock::${target} INTERFACE IMPORTED)
  target_include_directories(paddock::${target} INTERFACE "${${target}_INCLUDE_DIR}")
  target_compile_definitions(paddock::${target} INTERFACE ${ARGN})
endfunction()

# Built for Windows by zig, Asio would conclude that there are no threads.
paddock_find_headers(asio asio/io_context.hpp ASIO_STANDALONE ASIO_NO_DEPRECATED ASIO_HAS_STD_INVOKE_RESULT
                     ASIO_HAS_THREADS)
paddock_find_headers(cli11 CLI/CLI.hpp)
paddock_find_headers(json nlohmann/json.hpp)
if(VCPKG_TOOLCHAIN) # Its CLI11 is compiled.
  find_package(CLI11 CONFIG REQUIRED)
  target_link_libraries(paddock::cli11 INTERFACE CLI11::CLI11)
endif()

# vcpkg has a library for each configuration, and a search by name finds the debug one. Its package was renamed.
if(VCPKG_TOOLCHAIN AND NOT TARGET paddock::utf8proc)
  find_package(utf8proc CONFIG REQUIRED NAMES utf8proc unofficial-utf8proc)
  add_library(paddock::utf8proc INTERFACE IMPORTED)
  target_link_libraries(paddock::utf8proc INTERFACE $<TARGET_NAME_IF_EXISTS:utf8proc::utf8proc>
                                                    $<TARGET_NAME_IF_EXISTS:utf8proc>)
endif()

# The archive is preferred, so that the programs need no further shared library.
if(NOT TARGET paddock::utf8proc)
  find_path(utf8proc_INCLUDE_DIR utf8proc.h REQUIRED)
  find_library(utf8proc_LIBRARY NAMES libutf8proc.a utf8proc_static utf8proc REQUIRED)
  add_library(paddock::utf8proc UNKNOWN IMPORTED)
  set_target_properties(paddock::utf8proc PROPERTIES IMPORTED_LOCATION "${utf8proc_LIBRARY}"
                                                     INTERFACE_INCLUDE_DIRECTORIES "${utf8proc_INCLUDE_DIR}")
  if(utf8proc_LIBRARY MATCHES "(utf8proc\\.a|_static\\.lib)$")
    target_compile_definitions(paddock::utf8proc INTERFACE UTF8PROC_STATIC)
  endif()
endif()
