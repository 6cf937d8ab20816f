# For the targets that fuzz the command's readers.
if(NOT TARGET petal_command_shared)
    add_subdirectory(${PROJECT_SOURCE_DIR}/tools/petal ${PROJECT_BINARY_DIR}/tools/petal EXCLUDE_FROM_ALL)
endif()
target_link_libraries(${target} PRIVATE petal_command_shared petal_testing)
