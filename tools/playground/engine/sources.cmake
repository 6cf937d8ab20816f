# Sets playground_sources: the requests that the page can make, and the parts of the command that they use.
set(command ${CMAKE_CURRENT_LIST_DIR}/../../petal)
file(GLOB playground_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
foreach(name measure/absent_keys measure/key_list store/settings
        inspect/display_names inspect/layout_print_json inspect/layout_summary inspect/lookup_trace)
    list(APPEND playground_sources ${command}/${name}.c)
endforeach()
