#include "input.h"

#include "tpool_limits.h"
#include "worker.h"

#include <errno.h>
#include <unistd.h>

void input_add(struct input *input, const struct link_order *order)
{
    int64_t known = input->taken + (int64_t)input->pending.size - order->offset;
    input->answer_due = true;
    if (input->ending || known < 0 || known > (int64_t)order->data.size)
        return;
    /* No call waits for more than this, so its senders have gone. */
    if (input->pending.size > LIMIT_WAITING_BYTES)
        return;
    if (known < (int64_t)order->data.size)
        buffer_append(&input->pending, order->data.data + known, order->data.size - (size_t)known);
    input->ending = order->end;
}

bool input_feed(struct input *input)
{
    if (input->pipe >= 0 && input->pending.size) {
        ssize_t size = write(input->pipe, input->pending.data, input->pending.size);
        if (size > 0) {
            buffer_drop_front(&input->pending, (size_t)size);
            input->taken += size;
        } else if (errno != EAGAIN) {
            descriptor_close(&input->pipe);
        }
    }
    if (input->pipe < 0 || (input->ending && input->pending.size == 0))
        input_free(input);
    bool answer = input->answer_due && input->pending.size == 0;
    if (answer)
        input->answer_due = false;
    return answer;
}

void input_free(struct input *input)
{
    descriptor_close(&input->pipe);
    buffer_free(&input->pending);
}
