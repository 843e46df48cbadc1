if(NOT WIN32)
  paddock_add_tests(os SOURCES watch_test_posix.cpp)
endif()
