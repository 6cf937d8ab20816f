# The playground's engine, built natively. `tools/dev playground-check` compares the page with it.
if(TARGET petal_command_shared)
    include(${PROJECT_SOURCE_DIR}/tools/playground/engine/sources.cmake)
    add_executable(playground_native native.c ${playground_sources})
    target_include_directories(playground_native PRIVATE ${PROJECT_SOURCE_DIR}/tools/playground)
    target_link_libraries(playground_native PRIVATE petal_command_shared petal_static)
endif()
