# cmake -DFILES=... -DVISIBLE=... -DSTAMP=... -P check-layer.cmake
# Fails if one of the files includes a header of the project's from a folder that is not visible to its layer.
cmake_minimum_required(VERSION 3.22)
foreach(file IN LISTS FILES)
  file(STRINGS "${file}" includes REGEX "^#include \"")
  foreach(line IN LISTS includes)
    string(REGEX REPLACE "^#include \"(.*)/[^/]*$" "\\1" folder "${line}")
    if(NOT folder IN_LIST VISIBLE)
      message(FATAL_ERROR "src/${file} includes from ${folder}/, which its layer does not use. See src/CMakeLists.txt.")
    endif()
  endforeach()
endforeach()
file(TOUCH "${STAMP}")
