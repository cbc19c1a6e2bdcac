/* An OpenCL driver with two devices: opening the first crashes, and opening the second hangs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *table[256];
static struct object { void **table; } platform = {table}, devices[2] = {{table}, {table}};

static int answer(const void *value, size_t len, void *out, size_t *out_len) {
    if (out) memcpy(out, value, len);
    if (out_len) *out_len = len;
    return 0;
}

static int platform_info(void *id, unsigned name, size_t room, void *out, size_t *len) {
    const char *text = name == 0x0904 ? "cl_khr_icd" : name == 0x0901 ? "OpenCL 1.2" : "Broken";
    return answer(text, strlen(text) + 1, out, len);
}

static int device_ids(void *id, unsigned long kinds, unsigned room, void **out, unsigned *count) {
    for (unsigned i = 0; out && i < room && i < 2; i++) out[i] = &devices[i];
    if (count) *count = 2;
    return 0;
}

static int device_info(void *id, unsigned name, size_t room, void *out, size_t *len) {
    const void *owner = &platform;
    if (name == 0x1031) return answer(&owner, sizeof owner, out, len);
    if (name == 0x102B) return answer(id == devices ? "falls" : "waits", 6, out, len);
    return -30;
}

static void *create_context(void *properties, unsigned count, void **ids) {
    if (ids[0] == devices) abort();
    sleep(600);
    return 0;
}

static int platform_ids(unsigned room, void **out, unsigned *count) {
    table[1] = platform_info, table[2] = device_ids, table[3] = device_info, table[4] = create_context;
    if (out) *out = &platform;
    if (count) *count = 1;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? 0 : platform_ids;
}
