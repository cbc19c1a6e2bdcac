#ifndef CL_LAYOUT_packed_66A446C6
#define CL_LAYOUT_packed_66A446C6
typedef struct packed {
    uchar flag;
    float value;
} __attribute__((packed)) packed;
#endif
