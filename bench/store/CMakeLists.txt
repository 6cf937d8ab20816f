# store-bench starts one worker program for each engine, so that no engine carries another's libraries or
# memory. A peer that is not installed gets no worker, and store-bench says so.
if(NOT TARGET petal_command_shared)
    return()
endif()
set(PETAL_ROCKSDB_ROOT "" CACHE PATH "A folder with RocksDB's include/ and lib/, in place of the system's")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(store_bench_common STATIC folders.c plan.c)
target_include_directories(store_bench_common PUBLIC . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(store_bench_common PUBLIC Threads::Threads m)

add_executable(store-bench main.c flags.c run.c turns.c rows.c tables.c json.c chart.c)
target_link_libraries(store-bench PRIVATE store_bench_common petal_command_shared petal_static) # For its JSON writer.

file(GLOB worker_sources CONFIGURE_DEPENDS worker/*.c)
add_library(store_bench_worker OBJECT ${worker_sources})
target_link_libraries(store_bench_worker PUBLIC store_bench_common)

function(add_worker engine library)
    file(GLOB sources CONFIGURE_DEPENDS engines/${engine}*.c)
    add_executable(store-worker-${engine} ${sources})
    target_link_libraries(store-worker-${engine} PRIVATE store_bench_worker ${library})
    add_dependencies(store-bench store-worker-${engine})
endfunction()

# Searches afresh at each configure, so that a peer which was installed or moved since is seen.
function(add_peer engine header root)
    if(root)
        set(where PATHS ${root} PATH_SUFFIXES include lib lib64 NO_DEFAULT_PATH)
    endif()
    find_path(peer_include ${header} ${where})
    find_library(peer_library ${engine} ${where})
    if(peer_include AND peer_library)
        add_worker(${engine} ${peer_library})
        target_include_directories(store-worker-${engine} SYSTEM PRIVATE ${peer_include})
        set(${engine}_include ${peer_include} PARENT_SCOPE)
    elseif(root)
        set(problem "${root} holds no include/${header}, or no lib/lib${engine}")
    else()
        file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/store-worker-${engine})
    endif()
    unset(peer_include CACHE)
    unset(peer_library CACHE)
    if(problem)
        message(FATAL_ERROR ${problem})
    endif()
endfunction()

add_worker(petal petal_static)
add_peer(rocksdb rocksdb/c.h "${PETAL_ROCKSDB_ROOT}")
add_peer(leveldb leveldb/c.h "")
add_peer(lmdb lmdb.h "")

# RocksDB's C API has no version macro, and its faster calls came one at a time.
if(TARGET store-worker-rocksdb)
    file(STRINGS ${rocksdb_include}/rocksdb/version.h lines REGEX "^#define ROCKSDB_(MAJOR|MINOR|PATCH) ")
    string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
    string(JOIN . version ${numbers})
    target_compile_definitions(store-worker-rocksdb PRIVATE ROCKSDB_RELEASE="${version}")
    file(READ ${rocksdb_include}/rocksdb/c.h calls)
    foreach(call cache_create_hyper_clock get_into_buffer iter_key_slice batched_multi_get_cf_slice
            readoptions_set_allow_unprepared_value)
        string(TOUPPER HAVE_${call} macro)
        if(calls MATCHES "rocksdb_${call}\\(")
            target_compile_definitions(store-worker-rocksdb PRIVATE ${macro})
        endif()
    endforeach()
endif()
