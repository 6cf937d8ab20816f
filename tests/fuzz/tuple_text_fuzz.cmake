include(${CMAKE_CURRENT_LIST_DIR}/command.cmake)
