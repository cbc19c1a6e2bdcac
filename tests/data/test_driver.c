/* Stands in for libOpenCL, passes calls on to it, and misbehaves on request. Link it with the real
 * library, so that functions which are not here are found there, and name it in OPENCL_DYLIB_PATH.
 * Settings come from `test_driver_value`, or from TEST_DRIVER as in "discrete=1,kernel_group=128". */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VALUES(X)                                                                       \
    /* How to pose. */                                                                  \
    X(discrete) X(kernel_group) X(max_allocation) X(is_old) X(hides_arguments)          \
    /* Commands run only when somebody waits for them, or for one that depends on them. */ \
    X(lazy)                                                                             \
    /* The same, but a flush starts them too. */                                        \
    X(needs_flush)                                                                      \
    /* What a read brings shows only after a wait for its own event, or for its queue. */ \
    X(stale)                                                                            \
    /* A buffer is refused as an argument if its flags forbid what that is for. */      \
    X(enforces_flags)                                                                   \
    /* Commands are counted but not run, and new buffers are tiny. */                   \
    X(dry)                                                                              \
    /* The call that brings this to zero fails: at once, or in its event if `fails_late`. */ \
    X(countdown) X(fails_late)                                                          \
    /* What has happened. */                                                            \
    X(failed_unmap) X(failed_allocation) X(buffers) X(events) X(mappings) X(unchecked_events) X(builds)      \
    X(launches) X(largest_grid) X(work_items) X(last_filled_byte)

#define DEFINE(name) static long name;
VALUES(DEFINE)

long *test_driver_value(const char *wanted) {
#define FIND(name) if (!strcmp(wanted, #name)) return &name;
    VALUES(FIND)
    abort();
}

__attribute__((constructor)) static void read_environment(void) {
    char *rest = strdup(getenv("TEST_DRIVER") ?: "");
    for (char *name; (name = strsep(&rest, "=")) && rest;) *test_driver_value(name) = atol(strsep(&rest, ","));
}

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))
#define ADD(counter, amount) __atomic_add_fetch(&counter, amount, __ATOMIC_SEQ_CST)
#define COUNT(array) (sizeof array / sizeof *array)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct queue { cl_command_queue id; cl_event gate; unsigned long needs; } queues[64];
struct delivery { void *held, *to; size_t len; };
static struct event { cl_event id; cl_command_queue queue; int has_failed, is_checked; struct delivery delivery; } known[1 << 16];
static size_t known_count;

static struct event *event_of(cl_event id) {
    for (size_t at = known_count; at--;) if (known[at].id == id) return &known[at];
    return NULL;
}

/* A queue has an entry only while its gate is shut. */
static struct queue *queue_of(cl_command_queue id) {
    for (size_t at = 0; at < COUNT(queues); at++) if (queues[at].id == id) return &queues[at];
    return NULL;
}

static void open_gate(struct queue *queue) {
    if (!queue || !queue->id) return;
    struct queue was = *queue;
    *queue = (struct queue){0};
    REAL(clSetUserEventStatus)(was.gate, CL_COMPLETE);
    REAL(clReleaseEvent)(was.gate);
    for (size_t at = 0; at < COUNT(queues); at++) if (was.needs >> at & 1) open_gate(&queues[at]);
}

static void shut_gate(cl_command_queue id, cl_uint waits, const cl_event *list) {
    struct queue *queue = queue_of(id);
    if (!queue) {
        cl_context context;
        REAL(clGetCommandQueueInfo)(id, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
        queue = queue_of(NULL);
        *queue = (struct queue){id, REAL(clCreateUserEvent)(context, NULL), 0};
        REAL(clEnqueueMarkerWithWaitList)(id, 1, &queue->gate, NULL);
    }
    for (cl_uint at = 0; at < waits; at++) {
        struct event *event = event_of(list[at]);
        struct queue *other = event ? queue_of(event->queue) : NULL;
        if (other) queue->needs |= 1ul << (other - queues);
    }
}

static int is_due(void) { return countdown > 0 && ADD(countdown, -1) == 0; }

/* The body of each function that queues a command. One that fails late is skipped, unless it
 * `must_run`, and later commands go on as if nothing had happened. */
#define COMMAND(blocks, must_run, call, refusal, when_skipped)                           \
    int fails = is_due();                                                               \
    if (fails && !fails_late) { refusal; }                                              \
    pthread_mutex_lock(&mutex);                                                         \
    if (lazy || needs_flush) shut_gate(queue, waits, list);                             \
    if (blocks) open_gate(queue_of(queue));                                             \
    pthread_mutex_unlock(&mutex);                                                       \
    cl_int status;                                                                      \
    if ((fails || dry) && !must_run) {                                                  \
        status = REAL(clEnqueueMarkerWithWaitList)(queue, waits, list, event);          \
        when_skipped;                                                                   \
    } else {                                                                            \
        call;                                                                           \
    }                                                                                   \
    if (status == CL_SUCCESS && event) remember(*event, queue, fails);

#define PLAIN_COMMAND(blocks, call, when_skipped)                                        \
    COMMAND(blocks, 0, status = call, return CL_OUT_OF_RESOURCES, when_skipped) return status;
#define TAIL cl_uint waits, const cl_event *list, cl_event *event

static void remember(cl_event id, cl_command_queue queue, int has_failed) {
    pthread_mutex_lock(&mutex);
    if (known_count == COUNT(known)) abort();
    known[known_count++] = (struct event){id, queue, has_failed, 0, {0}};
    events++;
    pthread_mutex_unlock(&mutex);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem to, cl_bool blocks, size_t at, size_t len, const void *src, TAIL) {
    PLAIN_COMMAND(blocks, REAL(clEnqueueWriteBuffer)(queue, to, blocks, at, len, src, waits, list, event), )
}

static cl_int read_buffer(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t at, size_t len, void *dst, TAIL) {
    PLAIN_COMMAND(blocks, REAL(clEnqueueReadBuffer)(queue, from, blocks, at, len, dst, waits, list, event), memset(dst, 0xee, len))
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem from, cl_bool blocks, size_t at, size_t len, void *dst, TAIL) {
    if (!stale || blocks || !event) return read_buffer(queue, from, blocks, at, len, dst, waits, list, event);
    void *held = malloc(len);
    cl_int status = read_buffer(queue, from, blocks, at, len, held, waits, list, event);
    pthread_mutex_lock(&mutex);
    if (status == CL_SUCCESS) event_of(*event)->delivery = (struct delivery){held, dst, len};
    else free(held);
    pthread_mutex_unlock(&mutex);
    return status;
}

/* Hands over what the ended reads of one event or one queue have brought. */
static void deliver(cl_event id, cl_command_queue queue) {
    pthread_mutex_lock(&mutex);
    for (struct event *event = known; event < known + known_count; event++) {
        if (!event->delivery.held || (event->id != id && event->queue != queue)) continue;
        cl_int status;
        REAL(clGetEventInfo)(event->id, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        if (status != CL_COMPLETE) continue;
        memcpy(event->delivery.to, event->delivery.held, event->delivery.len);
        free(event->delivery.held);
        event->delivery.held = NULL;
    }
    pthread_mutex_unlock(&mutex);
}

/* The latest buffers that kernels may only read, or only write. */
static struct flagged { cl_mem id; cl_mem_flags flags; } flagged[64];

/* A parameter that is `const` is for reading, and any other may be written. */
static int is_misuse(cl_kernel kernel, cl_uint index, cl_mem memory) {
    cl_kernel_arg_type_qualifier qualifiers = 0;
    for (size_t at = 0; memory && at < COUNT(flagged); at++) {
        if (flagged[at].id != memory) continue;
        if (REAL(clGetKernelArgInfo)(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL)) abort();
        return (flagged[at].flags & (qualifiers & CL_KERNEL_ARG_TYPE_CONST ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)) != 0;
    }
    return 0;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t len, const void *value) {
    cl_mem memory = NULL;
    if (enforces_flags && value && len == sizeof memory) memcpy(&memory, value, len);
    pthread_mutex_lock(&mutex);
    int is_refused = is_misuse(kernel, index, memory);
    pthread_mutex_unlock(&mutex);
    return is_refused ? CL_INVALID_ARG_VALUE : REAL(clSetKernelArg)(kernel, index, len, value);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at, size_t to_at, size_t len, TAIL) {
    PLAIN_COMMAND(0, REAL(clEnqueueCopyBuffer)(queue, from, to, from_at, to_at, len, waits, list, event), )
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem to, const void *pattern, size_t width, size_t at, size_t len, TAIL) {
    if ((long)(at + len) > last_filled_byte) last_filled_byte = at + len;
    PLAIN_COMMAND(0, REAL(clEnqueueFillBuffer)(queue, to, pattern, width, at, len, waits, list, event), )
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, TAIL) {
    PLAIN_COMMAND(0, REAL(clEnqueueMarkerWithWaitList)(queue, waits, list, event), )
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset, const size_t *grid, const size_t *group, TAIL) {
    if (kernel_group && group && (long)group[0] > kernel_group) return CL_INVALID_WORK_GROUP_SIZE;
    if ((long)grid[0] > largest_grid) largest_grid = grid[0];
    ADD(work_items, grid[0]);
    ADD(launches, 1);
    PLAIN_COMMAND(0, REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, grid, group, waits, list, event), )
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocks, cl_map_flags flags, size_t at, size_t len, TAIL, cl_int *code) {
    void *mapped = NULL;
    COMMAND(blocks, 1, mapped = REAL(clEnqueueMapBuffer)(queue, memory, blocks, flags, at, len, waits, list, event, &status),
            *code = CL_MAP_FAILURE; return NULL, )
    ADD(mappings, status == CL_SUCCESS);
    *code = status;
    return mapped;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *mapped, TAIL) {
    ADD(mappings, -1);
    COMMAND(0, 1, status = REAL(clEnqueueUnmapMemObject)(queue, memory, mapped, waits, list, event),
            failed_unmap = 1; return CL_OUT_OF_RESOURCES, )
    failed_unmap |= fails;
    return status;
}

cl_int clFlush(cl_command_queue queue) {
    pthread_mutex_lock(&mutex);
    if (needs_flush) open_gate(queue_of(queue));
    pthread_mutex_unlock(&mutex);
    return !fails_late && is_due() ? CL_OUT_OF_RESOURCES : REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue) {
    pthread_mutex_lock(&mutex);
    open_gate(queue_of(queue));
    pthread_mutex_unlock(&mutex);
    cl_int status = REAL(clFinish)(queue);
    deliver(NULL, queue);
    return status;
}

/* Whether the event is one that was made to fail. With `has_ended`, it counts as checked. */
static int look_at(cl_event id, int is_awaited, int has_ended) {
    pthread_mutex_lock(&mutex);
    struct event *event = event_of(id);
    int has_failed = event && event->has_failed;
    if (event) event->is_checked |= has_ended;
    if (event && is_awaited) open_gate(queue_of(event->queue));
    pthread_mutex_unlock(&mutex);
    return has_failed;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *list) {
    int has_failed = 0;
    for (cl_uint at = 0; at < count; at++) has_failed |= look_at(list[at], 1, 1);
    cl_int status = REAL(clWaitForEvents)(count, list);
    for (cl_uint at = 0; at < count; at++) deliver(list[at], NULL);
    return has_failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
}

cl_int clGetEventInfo(cl_event id, cl_event_info name, size_t room, void *out, size_t *len) {
    cl_int status = REAL(clGetEventInfo)(id, name, room, out, len);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && out && *(cl_int *)out == CL_COMPLETE && look_at(id, 0, 1))
        *(cl_int *)out = CL_OUT_OF_RESOURCES;
    return status;
}

cl_int clReleaseEvent(cl_event id) {
    pthread_mutex_lock(&mutex);
    struct event *event = event_of(id);
    if (event) {
        unchecked_events += !event->is_checked;
        events--;
        *event = known[--known_count];
    }
    pthread_mutex_unlock(&mutex);
    return REAL(clReleaseEvent)(id);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t len, void *host, cl_int *code) {
    if (!fails_late && is_due()) {
        failed_allocation = 1;
        *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem memory = REAL(clCreateBuffer)(context, flags, dry && flags == CL_MEM_READ_WRITE ? 16 : len, host, code);
    ADD(buffers, memory != NULL);
    /* A new buffer may have the address of one that is gone. */
    pthread_mutex_lock(&mutex);
    static size_t next;
    for (size_t at = 0; at < COUNT(flagged); at++) if (flagged[at].id == memory) flagged[at].id = NULL;
    if (flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) flagged[next++ % COUNT(flagged)] = (struct flagged){memory, flags};
    pthread_mutex_unlock(&mutex);
    return memory;
}

cl_mem clCreateSubBuffer(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type, const void *region, cl_int *code) {
    if (!fails_late && is_due()) {
        *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem memory = REAL(clCreateSubBuffer)(whole, flags, type, region, code);
    ADD(buffers, memory != NULL);
    return memory;
}

cl_int clRetainMemObject(cl_mem memory) {
    ADD(buffers, 1);
    return REAL(clRetainMemObject)(memory);
}

cl_int clReleaseMemObject(cl_mem memory) {
    ADD(buffers, -1);
    return REAL(clReleaseMemObject)(memory);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options, void (*notify)(cl_program, void *), void *data) {
    ADD(builds, 1);
    char with_info[8192];
    snprintf(with_info, sizeof with_info, "%s -cl-kernel-arg-info", options ?: "");
    return REAL(clBuildProgram)(program, count, devices, enforces_flags ? with_info : options, notify, data);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *len) {
    cl_int status = REAL(clGetDeviceInfo)(device, name, room, out, len);
    if (status != CL_SUCCESS || !out) return status;
    if (discrete && name == CL_DEVICE_TYPE) *(cl_device_type *)out = CL_DEVICE_TYPE_GPU;
    if (discrete && name == CL_DEVICE_HOST_UNIFIED_MEMORY) *(cl_bool *)out = CL_FALSE;
    if (max_allocation && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) *(cl_ulong *)out = max_allocation;
    if (is_old && name == CL_DEVICE_VERSION) memcpy(out, "OpenCL 1.1", 10);
    return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room, void *out, size_t *len) {
    cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, room, out, len);
    if (kernel_group && out && name == CL_KERNEL_WORK_GROUP_SIZE) *(size_t *)out = kernel_group;
    return status;
}

/* As most drivers do, unless the program was built to keep it. */
cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room, void *out, size_t *len) {
    char options[4096] = "";
    cl_program program;
    cl_device_id device;
    if (hides_arguments) {
        clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
        clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof device, &device, NULL);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options, NULL);
        /* At 2 it hides them whatever the options, as NVIDIA does beside a kernel that has none. */
        if (hides_arguments == 2 || !strstr(options, "-cl-kernel-arg-info")) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    }
    return REAL(clGetKernelArgInfo)(kernel, index, name, room, out, len);
}
