# The shells and tools are tested through MCP, in clients/mcp-terminal*.test.js.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  paddock_add_tests(terminal NO_RUN SOURCES terminal_test_linux.cpp output_sorter_test.cpp shell_watch_test.cpp)
  # Nothing is hidden from root.
  paddock_add_run(terminal AS user COMMAND $<TARGET_FILE:paddock-terminal-tests>)
endif()
