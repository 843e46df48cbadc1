install(TARGETS paddock paddock-cli paddock-keeper)
install(DIRECTORY include/paddock TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
