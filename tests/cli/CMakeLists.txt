# Each NAME_test.c runs the real command through harness.c, and may also call the code that its verbs share.
if(NOT TARGET petal_command)
    return()
endif()

# The kinds of compression whose libraries were found, so that the command must read them.
get_target_property(unpacks petal_command_shared UNPACKS)
list(JOIN unpacks "," unpacks)
string(TOLOWER ",${unpacks}" unpacks)

file(GLOB harness_sources CONFIGURE_DEPENDS *.c)
list(FILTER harness_sources EXCLUDE REGEX "_test\\.c$")
add_library(cli_harness STATIC ${harness_sources})
target_link_libraries(cli_harness PUBLIC petal_command_shared petal_testing)
target_compile_definitions(cli_harness PUBLIC
    PETAL_COMMAND="$<TARGET_FILE:petal_command>" PETAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PETAL_UNPACKS="${unpacks}")

file(GLOB sources CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    petal_add_test(cli ${source})
    target_link_libraries(cli_${name} PRIVATE cli_harness petal_command_shared petal_testing)
    add_dependencies(cli_${name} petal_command)
endforeach()

foreach(name full_disk rocksdb redis)
    string(REPLACE _ - script check-${name})
    add_test(NAME cli/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:petal_command>)
    set_tests_properties(cli/${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT PETAL_UNPACKS=${unpacks})
endforeach()
