/* Usage: proxy PORT TARGET_PORT
 *
 * Passes connections on from one port of loopback to another. It carries one server's route to another, so
 * stopping or killing it cuts that link. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_SOCKETS 128

/* The listener is first. Each later pair, from 2 on, is the two ends of one connection. */
static struct pollfd sockets[MAX_SOCKETS];

static struct sockaddr_in loopback(const char *port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)strtoul(port, NULL, 10)),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static void hang_up(size_t end)
{
    close(sockets[end].fd);
    close(sockets[end ^ 1].fd);
    sockets[end] = sockets[end ^ 1] = (struct pollfd){.fd = -1};
}

static void take_connection(const struct sockaddr_in *target)
{
    size_t pair = 2;
    while (sockets[pair].fd >= 0)
        if ((pair += 2) == MAX_SOCKETS)
            abort();
    sockets[pair] = (struct pollfd){accept(sockets[0].fd, NULL, NULL), POLLIN, 0};
    sockets[pair + 1] = (struct pollfd){socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0};
    for (size_t end = pair; end < pair + 2; end++)
        setsockopt(sockets[end].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (sockets[pair].fd < 0 ||
        connect(sockets[pair + 1].fd, (const struct sockaddr *)target, sizeof *target) != 0)
        hang_up(pair);
}

static bool pass_on(size_t end)
{
    static char bytes[1 << 16];
    const ssize_t size = read(sockets[end].fd, bytes, sizeof bytes);
    for (ssize_t done = 0, sent; done < size; done += sent)
        if ((sent = send(sockets[end ^ 1].fd, bytes + done, (size_t)(size - done), MSG_NOSIGNAL)) < 0)
            return false;
    return size > 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const struct sockaddr_in own = loopback(argv[1]);
    const struct sockaddr_in target = loopback(argv[2]);
    for (size_t i = 0; i < MAX_SOCKETS; i++)
        sockets[i].fd = -1;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    sockets[0] = (struct pollfd){listener, POLLIN, 0};
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (const struct sockaddr *)&own, sizeof own) != 0 || listen(listener, SOMAXCONN) != 0)
        return 1;
    while (poll(sockets, MAX_SOCKETS, -1) >= 0) {
        for (size_t end = 2; end < MAX_SOCKETS; end++)
            if (sockets[end].revents && !pass_on(end))
                hang_up(end);
        if (sockets[0].revents)
            take_connection(&target);
    }
    return 1;
}
