# petal replay beside the same calls made through the C API.
if(NOT TARGET petal_command)
    return()
endif()

add_executable(replay-bench main.c workload.c)
# The command links the static library too, so each pays the same for a call.
target_link_libraries(replay-bench PRIVATE petal_static m)
target_compile_definitions(replay-bench PRIVATE PETAL_COMMAND="$<TARGET_FILE:petal_command>")
add_dependencies(replay-bench petal_command)
