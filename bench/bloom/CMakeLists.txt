# Petal's standalone filters beside libbloom, and what a weaker hash would cost.
find_path(LIBBLOOM_INCLUDE_DIR bloom.h)
find_library(LIBBLOOM_LIBRARY bloom)
if(NOT LIBBLOOM_INCLUDE_DIR OR NOT LIBBLOOM_LIBRARY)
    message(STATUS "Skipping the filter benchmark, which needs libbloom: apt install libbloom-dev")
    return()
endif()

add_executable(bloom-bench main.c speed.c hashes.c)
target_include_directories(bloom-bench SYSTEM PRIVATE ${LIBBLOOM_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
# Both are shared libraries, so each pays the same for a call.
target_link_libraries(bloom-bench PRIVATE petal_shared ${LIBBLOOM_LIBRARY} m)
