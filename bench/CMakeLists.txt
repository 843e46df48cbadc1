add_executable(paddock-bench main.cpp compare.cpp peer.cpp commands.cpp terminals.cpp footprint.cpp growth.cpp)
target_include_directories(paddock-bench PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(paddock-bench PRIVATE paddock::paddock)
add_dependencies(paddock-bench paddock-cli)
