paddock_add_tests(output SOURCES text_test.cpp log_test.cpp phrases_test.cpp)
