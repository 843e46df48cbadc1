paddock_add_tests(jobs SOURCES table_test.cpp command_test.cpp id_test.cpp conversation_test.cpp)
# State folders as releases have written them. Never change one: a new format gets a folder of its own.
target_compile_definitions(paddock-jobs-tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
