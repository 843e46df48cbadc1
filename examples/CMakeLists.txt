# A project of its own, built against an installed Paddock:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.22)
project(paddock-examples LANGUAGES CXX)

find_package(paddock 0.1 REQUIRED)

foreach(example IN ITEMS command host_job terminal)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE paddock::paddock)
endforeach()
