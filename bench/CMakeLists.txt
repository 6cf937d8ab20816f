# Each folder here is one benchmark; `tools/dev bench NAME` builds and runs it.
add_compile_definitions(${PETAL_ZSTD_DEFINITIONS})
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
