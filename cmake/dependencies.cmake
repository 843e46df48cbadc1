find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)

# These are used as headers alone, and privately, so an installed Paddock does not need them.
function(paddock_find_headers target header)
  find_path(${target}_INCLUDE_DIR ${header} REQUIRED)
  add_library(paddock::${target} INTERFACE IMPORTED)
  target_include_directories(paddock::${target} INTERFACE "${${target}_INCLUDE_DIR}")
  target_compile_definitions(paddock::${target} INTERFACE ${ARGN})
endfunction()

paddock_find_headers(asio asio/io_context.hpp ASIO_STANDALONE ASIO_NO_DEPRECATED ASIO_HAS_STD_INVOKE_RESULT)
paddock_find_headers(cli11 CLI/CLI.hpp)
paddock_find_headers(json nlohmann/json.hpp)
