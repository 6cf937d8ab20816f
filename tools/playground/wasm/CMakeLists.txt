# The playground's engine as WebAssembly: engine.js and engine.wasm. `tools/dev playground` configures it with emcmake.
cmake_minimum_required(VERSION 3.16)
project(petal_playground C)
set(LZ4_SOURCE "" CACHE PATH "The folder with lz4.c and lz4.h")
set(XXHASH_HEADER /usr/include/xxhash.h CACHE FILEPATH "xxhash.h")

set(root ${PROJECT_SOURCE_DIR}/../../..)
include(../engine/sources.cmake)
file(GLOB shared_sources CONFIGURE_DEPENDS ${root}/src/*/*.c ${root}/src/db/*/*.c
    ${command}/cli/*.c ${command}/input/*.c ${command}/system/*.c)
list(FILTER shared_sources EXCLUDE REGEX "/(src/replica/|windows_)[^/]*$")
configure_file(${XXHASH_HEADER} include/xxhash.h COPYONLY) # Alone, since its neighbours are for this machine.

add_executable(engine ${playground_sources} ${shared_sources} ${LZ4_SOURCE}/lz4.c)
target_include_directories(engine PRIVATE ${root}/include ${root}/src ${command} ..)
target_include_directories(engine SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/include ${LZ4_SOURCE})
target_compile_definitions(engine PRIVATE _GNU_SOURCE NDEBUG)
target_compile_options(engine PRIVATE -std=c11 -Os -Werror=implicit-function-declaration)
target_link_options(engine PRIVATE -Os --no-entry -sMODULARIZE -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0
    -sALLOW_MEMORY_GROWTH -sEXPORTED_FUNCTIONS=_playground_answer,_malloc,_free -sEXPORTED_RUNTIME_METHODS=FS)
