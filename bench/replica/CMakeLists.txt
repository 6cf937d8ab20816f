# Replicas beside a plain store, JetStream's own key-value store and the NATS client alone. `run` starts the servers.
if(NOT TARGET petal_replica_command)
    return()
endif()

add_executable(replica-bench main.c bulk.c client.c lookups.c writes.c)
target_include_directories(replica-bench SYSTEM PRIVATE ${NATS_INCLUDE_DIR})
target_link_libraries(replica-bench PRIVATE petal_command_shared petal_replica_static petal::nats)
target_compile_definitions(replica-bench PRIVATE PETAL_REPLICA_COMMAND="$<TARGET_FILE:petal_replica_command>")
add_dependencies(replica-bench petal_replica_command)
