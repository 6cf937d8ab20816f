#include "replica/cluster.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#define PATIENCE_MS 120000
#define PATH_SIZE 600

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "NATS servers: cannot %s\n", what);
    abort();
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* The socket never listens, so the server can bind the port as well. */
static int reserve_port(int *reservation)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    *reservation = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    require(setsockopt(*reservation, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                bind(*reservation, (struct sockaddr *)&address, size) == 0 &&
                getsockname(*reservation, (struct sockaddr *)&address, &size) == 0,
            "reserve a port");
    return ntohs(address.sin_port);
}

static bool is_listening(int port)
{
    const struct sockaddr_in address = loopback(port);
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool connected = connect(probe, (const struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return connected;
}

pid_t cluster_spawn(const char *const *arguments, const char *output)
{
    const int file = open(output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    require(file >= 0, "open a file for output");
    const pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
#ifdef __linux__
        prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
        dup2(file, STDOUT_FILENO);
        dup2(file, STDERR_FILENO);
        execv(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    close(file);
    return child;
}

static void write_settings(const cluster *self, size_t server, const char *settings)
{
    char path[PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/s%zu.conf", self->folder, server);
    FILE *file = fopen(path, "we");
    require(file, "write the settings");
    fprintf(file, "server_name: s%zu\nlisten: 127.0.0.1:%d\njetstream: on\nstore_dir: \"%s/s%zu\"\n%s\n",
            server, self->servers[server].port, self->folder, server, settings ? settings : "");
    if (self->count > 1) {
        /* Servers also connect to whatever their peers advertise, so that must lead nowhere. */
        fprintf(file, "cluster { name: petal, listen: 127.0.0.1:%d, advertise: \"127.0.0.1:%d\", routes: [\n",
                self->servers[server].route_port, self->routes[server][server].port);
        for (size_t i = 0; i < self->count; i++)
            fprintf(file, "\"nats://127.0.0.1:%d\"\n",
                    i == server ? self->servers[i].route_port : self->routes[server][i].port);
        fprintf(file, "] }\n");
    }
    require(fclose(file) == 0, "write the settings");
}

static const char *server_program(void)
{
    const char *named = getenv("NATS_SERVER");
    return named && *named ? named : NATS_SERVER;
}

/* As a server of NATS 2.10 starts, one thread may read its system account before another has set it. It then
 * drops every Raft message that it sends, for good and in silence. With one thread that all but never
 * happens. */
void cluster_restart(cluster *self, size_t server)
{
    char settings[PATH_SIZE];
    char output[PATH_SIZE];
    (void)snprintf(settings, sizeof settings, "%s/s%zu.conf", self->folder, server);
    (void)snprintf(output, sizeof output, "%s/s%zu.log", self->folder, server);
    const pid_t process = cluster_spawn(
        (const char *[]){"/usr/bin/env", "GOMAXPROCS=1", server_program(), "--config", settings, NULL},
        output);
    self->servers[server].process = process;
    for (const int64_t start = nats_Now(); !is_listening(self->servers[server].port); nats_Sleep(10))
        require(waitpid(process, NULL, WNOHANG) == 0 && nats_Now() - start < PATIENCE_MS, "start one");
}

static void start_route(cluster *self, size_t from, size_t to)
{
    char ports[2][16];
    (void)snprintf(ports[0], sizeof ports[0], "%d", self->routes[from][to].port);
    (void)snprintf(ports[1], sizeof ports[1], "%d", self->servers[to].route_port);
    self->routes[from][to].process =
        cluster_spawn((const char *[]){REPLICA_PROXY, ports[0], ports[1], NULL}, "/dev/null");
}

static void kill_route(cluster_route *route)
{
    require(!route->process || (kill(route->process, SIGKILL) == 0 && waitpid(route->process, NULL, 0) > 0),
            "kill a proxy");
    route->process = 0;
}

/* A server tells its clients of each other that it has a route to. */
static bool knows_all_others(const cluster *self, size_t server)
{
    const struct sockaddr_in address = loopback(self->servers[server].port);
    const int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char greeting[4096] = "";
    if (connect(client, (const struct sockaddr *)&address, sizeof address) == 0)
        (void)!read(client, greeting, sizeof greeting - 1);
    close(client);
    for (size_t i = 0; i < self->count; i++) {
        char host[32];
        (void)snprintf(host, sizeof host, "\"127.0.0.1:%d\"", self->servers[i].port);
        if (i != server && !strstr(greeting, host))
            return false;
    }
    return true;
}

void cluster_start(cluster *self, const char *folder, size_t count, const char *settings)
{
    *self = (cluster){.count = count};
    (void)snprintf(self->folder, sizeof self->folder, "%s", folder);
    require(count <= CLUSTER_MAX_SERVERS && mkdir(folder, S_IRWXU) == 0, "make their folder");
    for (size_t i = 0; i < count; i++) {
        cluster_server *server = &self->servers[i];
        server->port = reserve_port(&server->reservations[0]);
        server->route_port = reserve_port(&server->reservations[1]);
        const size_t used = strlen(self->hosts);
        (void)snprintf(self->hosts + used, sizeof self->hosts - used, "%s127.0.0.1:%d", i ? "," : "",
                       server->port);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t to = 0; to < count; to++) {
            self->routes[i][to].port = reserve_port(&self->routes[i][to].reservation);
            if (to != i)
                start_route(self, i, to);
        }
    }
    for (size_t i = 0; i < count; i++) {
        write_settings(self, i, settings);
        cluster_restart(self, i);
    }
    for (size_t i = 0; count > 1 && i < count; i++)
        for (const int64_t start = nats_Now(); !knows_all_others(self, i); nats_Sleep(20))
            require(nats_Now() - start < PATIENCE_MS, "find each other");
}

static void disconnect(cluster *self)
{
    jsCtx_Destroy(self->jetstream);
    natsConnection_Destroy(self->nats);
    self->jetstream = NULL;
    self->nats = NULL;
}

void cluster_kill(cluster *self, size_t server)
{
    disconnect(self);
    const pid_t process = self->servers[server].process;
    require(process && kill(process, SIGKILL) == 0 && waitpid(process, NULL, 0) == process, "kill one");
    self->servers[server].process = 0;
}

void cluster_stop(cluster *self)
{
    disconnect(self);
    for (size_t i = 0; i < self->count; i++) {
        if (self->servers[i].process)
            cluster_kill(self, i);
        close(self->servers[i].reservations[0]);
        close(self->servers[i].reservations[1]);
        for (size_t to = 0; to < self->count; to++) {
            kill_route(&self->routes[i][to]);
            close(self->routes[i][to].reservation);
        }
    }
    self->count = 0;
}

void cluster_pause(const cluster *self, size_t server)
{
    require(self->servers[server].process && kill(self->servers[server].process, SIGSTOP) == 0, "pause one");
}

void cluster_resume(const cluster *self, size_t server)
{
    require(self->servers[server].process && kill(self->servers[server].process, SIGCONT) == 0, "resume one");
}

void cluster_cut_link(cluster *self, size_t one, size_t other, bool silently)
{
    cluster_route *both[] = {&self->routes[one][other], &self->routes[other][one]};
    for (size_t i = 0; i < 2; i++) {
        require(both[i]->process && kill(both[i]->process, SIGSTOP) == 0, "cut a link");
        if (!silently)
            kill_route(both[i]);
    }
}

void cluster_mend_link(cluster *self, size_t one, size_t other)
{
    const size_t ends[] = {one, other};
    for (size_t i = 0; i < 2; i++) {
        const pid_t process = self->routes[ends[i]][ends[1 - i]].process;
        if (process)
            require(kill(process, SIGCONT) == 0, "mend a link");
        else
            start_route(self, ends[i], ends[1 - i]);
    }
}

const char *cluster_url_of(cluster *self, size_t server, const char *name)
{
    (void)snprintf(self->url, sizeof self->url, "nats://127.0.0.1:%d/%s", self->servers[server].port, name);
    return self->url;
}

const char *cluster_url(cluster *self, const char *name)
{
    (void)snprintf(self->url, sizeof self->url, "nats://%s/%s", self->hosts, name);
    return self->url;
}

jsCtx *cluster_client(cluster *self)
{
    if (!self->nats)
        require(natsConnection_ConnectTo(&self->nats, self->hosts) == NATS_OK &&
                    natsConnection_JetStream(&self->jetstream, self->nats, NULL) == NATS_OK,
                "connect");
    return self->jetstream;
}

static size_t number_of(const char *server_name)
{
    return strtoul(server_name + 1, NULL, 10);
}

static bool is_settled(const cluster *self, const jsClusterInfo *group)
{
    if (!group->Leader || !*group->Leader || !self->servers[number_of(group->Leader)].process)
        return false;
    size_t current = 1;
    size_t running = 0;
    for (int i = 0; i < group->ReplicasLen; i++)
        current += group->Replicas[i]->Current;
    for (size_t i = 0; i < self->count; i++)
        running += self->servers[i].process != 0;
    return current >= running;
}

static void show_group(const cluster *self, const jsClusterInfo *group)
{
    fprintf(stderr, "The leader is \"%s\".\n", group && group->Leader ? group->Leader : "");
    for (int i = 0; group && i < group->ReplicasLen; i++)
        fprintf(stderr, "%s lags by %" PRIu64 ", and is %s.\n", group->Replicas[i]->Name,
                group->Replicas[i]->Lag, group->Replicas[i]->Current ? "current" : "not current");
    for (size_t i = 0; i < self->count; i++) {
        char log[PATH_SIZE];
        (void)snprintf(log, sizeof log, "%s/s%zu.log", self->folder, i);
        waitpid(cluster_spawn((const char *[]){"/usr/bin/env", "tail", "-v", "-n", "30", log, NULL},
                              "/dev/stderr"),
                NULL, 0);
    }
}

size_t cluster_leader(cluster *self, const char *stream)
{
    for (const int64_t start = nats_Now(); self->count > 1; nats_Sleep(100)) {
        jsStreamInfo *info = NULL;
        js_GetStreamInfo(&info, cluster_client(self), stream, &(jsOptions){.Wait = 1000}, NULL);
        const jsClusterInfo *group = info ? info->Cluster : NULL;
        const size_t leader = group && is_settled(self, group) ? number_of(group->Leader) : SIZE_MAX;
        const bool is_overdue = leader == SIZE_MAX && nats_Now() - start >= PATIENCE_MS;
        if (is_overdue)
            show_group(self, group);
        require(!is_overdue, "agree on a leader and catch up with it");
        jsStreamInfo_Destroy(info);
        if (leader != SIZE_MAX)
            return leader;
    }
    return 0;
}
