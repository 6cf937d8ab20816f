# The petal command. It sees the public headers and its own, and nothing of src/.
include(${PROJECT_SOURCE_DIR}/tools/cmake/command.cmake)
find_package(Iconv REQUIRED) # Part of the C library, except on macOS and Windows.

# What the verbs share, with each other and with petal-replica. The tests link it too.
file(GLOB shared_sources CONFIGURE_DEPENDS cli/*.c input/*.c manual/*.c store/*.c system/*.c trace/*.c)
list(FILTER shared_sources EXCLUDE REGEX "/${PETAL_OTHER_SYSTEM}_[^/]*$")
add_library(petal_command_shared STATIC ${shared_sources})
target_include_directories(petal_command_shared PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(petal_command_shared PUBLIC Iconv::Iconv ${PETAL_SYSTEM_LIBRARIES})

# The command reads files in each kind of compression whose library is installed. The target's property
# UNPACKS lists those kinds, for the tests.
function(add_decompressor kind header library)
    find_path(${kind}_INCLUDE_DIR ${header})
    find_library(${kind}_LIBRARY NAMES ${library} lib${library} ${ARGN})
    if(${kind}_INCLUDE_DIR AND ${kind}_LIBRARY)
        set_property(SOURCE input/decompressor.c APPEND PROPERTY COMPILE_DEFINITIONS HAVE_${kind})
        target_include_directories(petal_command_shared SYSTEM PRIVATE ${${kind}_INCLUDE_DIR})
        target_link_libraries(petal_command_shared PRIVATE ${${kind}_LIBRARY})
        set_property(TARGET petal_command_shared APPEND PROPERTY UNPACKS ${kind})
    else()
        message(STATUS "Building the command without lib${library}, which is not installed")
    endif()
endfunction()
add_decompressor(GZIP zlib.h z zlib)
add_decompressor(XZ lzma.h lzma)
add_decompressor(BZIP2 bzlib.h bz2)
add_decompressor(LZ4 lz4frame.h lz4)
if(PETAL_HAVE_ZSTD)
    add_decompressor(ZSTD zstd.h zstd)
endif()

file(GLOB_RECURSE verb_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM verb_sources ${shared_sources})
list(FILTER verb_sources EXCLUDE REGEX "/system/[^/]*$")
add_executable(petal_command ${verb_sources})
file(READ report/style.css style HEX)
string(REGEX REPLACE ".." "0x\\0," style "${style}")
file(GENERATE OUTPUT made/report/style_sheet.h CONTENT "static const char style_sheet[] = {${style}0};\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/style.css)
target_include_directories(petal_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/made)
target_link_libraries(petal_command PRIVATE petal_command_shared petal_static)
petal_deliver_command(petal_command petal core)
