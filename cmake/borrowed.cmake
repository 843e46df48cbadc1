# The dependencies of a cross build, from the build machine's own Debian packages.
enable_language(C)

# /usr/include also holds Linux's C library, so the compiler gets a folder of links to the portable headers.
set(borrowed "${PROJECT_BINARY_DIR}/borrowed")
file(MAKE_DIRECTORY "${borrowed}/include")
foreach(library IN ITEMS asio CLI nlohmann systemd tl)
  file(CREATE_LINK "/usr/include/${library}" "${borrowed}/include/${library}" SYMBOLIC)
endforeach()
list(PREPEND CMAKE_INCLUDE_PATH "${borrowed}/include")
add_library(tl::expected INTERFACE IMPORTED)
target_include_directories(tl::expected INTERFACE "${borrowed}/include")

set(utf8proc_source "${PROJECT_SOURCE_DIR}/build/utf8proc")
execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/fetch-source" utf8proc "${utf8proc_source}"
                COMMAND_ERROR_IS_FATAL ANY)
add_library(borrowed-utf8proc STATIC "${utf8proc_source}/utf8proc.c")
target_include_directories(borrowed-utf8proc SYSTEM PUBLIC "${utf8proc_source}")
target_compile_definitions(borrowed-utf8proc PUBLIC UTF8PROC_STATIC)
target_compile_options(borrowed-utf8proc PRIVATE -w)
add_library(paddock::utf8proc INTERFACE IMPORTED)
target_link_libraries(paddock::utf8proc INTERFACE borrowed-utf8proc)

if(BUILD_TESTING)
  set(gtest_source /usr/src/googletest/googletest)
  add_library(borrowed-gtest STATIC "${gtest_source}/src/gtest-all.cc")
  target_include_directories(borrowed-gtest SYSTEM PUBLIC "${gtest_source}/include" PRIVATE "${gtest_source}")
  target_compile_options(borrowed-gtest PRIVATE -w -O0)
  add_library(GTest::gtest ALIAS borrowed-gtest)
endif()
