if(TARGET petal_command AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME tour/lessons COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:petal_command>)
endif()
