# Several processes on one store, beside SQLite and LMDB. It is built only if both are installed.
find_library(SQLITE_LIBRARY sqlite3)
find_library(LMDB_LIBRARY lmdb)
find_path(SQLITE_INCLUDE sqlite3.h)
find_path(LMDB_INCLUDE lmdb.h)
if(NOT (SQLITE_LIBRARY AND LMDB_LIBRARY AND SQLITE_INCLUDE AND LMDB_INCLUDE))
    return()
endif()

add_executable(shared-bench main.c lmdb.c petal.c sqlite.c)
target_link_libraries(shared-bench PRIVATE store_bench_common petal_static ${SQLITE_LIBRARY} ${LMDB_LIBRARY})
