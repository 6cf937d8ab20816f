# The README's first C program builds and runs. `check`, beside this file, does the same against an installed
# Petal; `tools/dev install-check` runs that.
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/README.md)
    return()
endif()
add_custom_command(OUTPUT readme.c
    COMMAND ${CMAKE_COMMAND} -D README=${PROJECT_SOURCE_DIR}/README.md -D OUTPUT=readme.c
        -P ${CMAKE_CURRENT_SOURCE_DIR}/extract-program.cmake
    DEPENDS ${PROJECT_SOURCE_DIR}/README.md extract-program.cmake)
add_executable(install_readme ${CMAKE_CURRENT_BINARY_DIR}/readme.c)
target_link_libraries(install_readme PRIVATE petal_shared)
add_test(NAME install/readme COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-program $<TARGET_FILE:install_readme>)
