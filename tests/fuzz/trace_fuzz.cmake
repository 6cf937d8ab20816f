include(${CMAKE_CURRENT_LIST_DIR}/command.cmake)
foreach(reader trace_file line_formats named_formats op_names)
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tools/petal/replay/${reader}.c)
endforeach()
