# The rules of the source tree, which docs/architecture.md explains.
add_test(NAME project/layout/includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-includes ${PROJECT_SOURCE_DIR})
add_test(NAME project/layout/links COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-links ${PROJECT_SOURCE_DIR})
add_test(NAME project/layout/reading COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-reading ${PROJECT_SOURCE_DIR})
if(PETAL_PLAIN_OBJECTS)
    add_test(NAME project/layout/objects COMMAND_EXPAND_LISTS
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-objects $<TARGET_OBJECTS:petal_objects>)
    add_test(NAME project/layout/cycles COMMAND_EXPAND_LISTS COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-cycles
        $<TARGET_OBJECTS:petal_objects> $<$<BOOL:${PETAL_HAVE_NATS}>:$<TARGET_OBJECTS:petal_replica_objects>>)
    if(PETAL_HAVE_ZSTD)
        add_test(NAME project/layout/zstd COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-zstd ${CMAKE_C_COMPILER} ${ZSTD_INCLUDE_DIR}
            $<TARGET_FILE:petal_static>)
    endif()
endif()
