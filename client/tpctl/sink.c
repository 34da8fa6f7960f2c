#include "sink.h"

#include "progress.h"
#include "session.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    char data[64 << 10];
    size_t size;
    int fd, error;
    bool is_mid_line;
} sink;

/* Ctrl-C must get through though the reader has stalled. */
static void heed_interrupt(bool was_interrupted, size_t unwritten)
{
    if (unwritten && !was_interrupted && session_interrupted())
        sink.error = EINTR;
}

static void write_all(const char *data, size_t size)
{
    if (size && progress_is_active() && isatty(sink.fd)) {
        progress_hide();
        sink.is_mid_line = data[size - 1] != '\n';
    }
    for (bool was_interrupted = session_interrupted(); size && !sink.error;) {
        ssize_t count = write(sink.fd, data, size);
        if (count >= 0) {
            data += count;
            size -= (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){sink.fd, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink.error = errno;
        }
        heed_interrupt(was_interrupted, size);
    }
}

void sink_flush(void)
{
    write_all(sink.data, sink.size);
    sink.size = 0;
}

void sink_write(int fd, const void *data, size_t size)
{
    if (size == 0)
        return;
    if (fd != sink.fd || size > sizeof sink.data - sink.size)
        sink_flush();
    sink.fd = fd;
    if (size > sizeof sink.data) {
        write_all(data, size);
        return;
    }
    memcpy(sink.data + sink.size, data, size);
    sink.size += size;
}

size_t sink_send_file(int fd, int file, int64_t offset, size_t size)
{
    struct stat status;
    sink_flush();
    /* Unlike write, sendfile does not lock a file's position, which other programs may share. */
    if (sink.error || fstat(fd, &status) != 0 || S_ISREG(status.st_mode) || isatty(fd))
        return 0;
    bool was_interrupted = session_interrupted();
    ssize_t count = sendfile(fd, file, &(off_t){offset}, size);
    size_t sent = count > 0 ? (size_t)count : 0;
    heed_interrupt(was_interrupted, size - sent);
    return sent;
}

int sink_error(void)
{
    return sink.error;
}

bool sink_is_mid_line(void)
{
    return sink.is_mid_line;
}
