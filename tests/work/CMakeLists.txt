paddock_add_tests(work SOURCES lifecycle_test.cpp condition_test.cpp)
