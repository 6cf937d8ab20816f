# The examples of docs/replicas.md. Its program is taken from the page itself.
if(TARGET petal_replica_command AND PETAL_PLAIN_OBJECTS)
    set(page ${PROJECT_SOURCE_DIR}/docs/replicas.md)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
    file(READ ${page} text)
    string(REGEX MATCH "```c\n([^`]*)```" program "${text}")
    file(GENERATE OUTPUT page_program.c CONTENT "${CMAKE_MATCH_1}")
    add_executable(replica_page_program ${CMAKE_CURRENT_BINARY_DIR}/page_program.c)
    add_executable(replica_shards ${PROJECT_SOURCE_DIR}/docs/examples/replica/shards.c)
    target_include_directories(replica_shards PRIVATE ${PROJECT_SOURCE_DIR}/docs/examples)
    target_link_libraries(replica_page_program PRIVATE petal_replica_static)
    target_link_libraries(replica_shards PRIVATE petal_replica_static)

    get_filename_component(server_folder ${NATS_SERVER} DIRECTORY)
    add_test(NAME replica/page COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-page
        $<TARGET_FILE:petal_command> $<TARGET_FILE:replica_page_program> $<TARGET_FILE:replica_shards>)
    set_tests_properties(replica/page PROPERTIES ENVIRONMENT "PATH=${server_folder}:$ENV{PATH}")
endif()
