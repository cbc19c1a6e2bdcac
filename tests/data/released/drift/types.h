#ifndef CL_LAYOUT_Mode_FE7EC18E
#define CL_LAYOUT_Mode_FE7EC18E
typedef int Mode;
enum {
    OFF = 0,
    ON = 1,
};
#endif

#ifndef CL_LAYOUT_Head_96CD05A8
#define CL_LAYOUT_Head_96CD05A8
typedef struct Head {
    uchar _pad0[1];
    uchar tag;
    uchar _pad1[2];
} __attribute__((packed)) Head;
#endif

#ifndef CL_LAYOUT_Cell_D3177BBC
#define CL_LAYOUT_Cell_D3177BBC
typedef struct Cell {
    uint ids[2][3];
    float3 pos[4] __attribute__((aligned(32)));
    Mode mode;
    Head head;
    union {
        float weight;
        uint bits;
    };
} Cell;
#endif

#ifndef CL_LAYOUT_Row_C0883230
#define CL_LAYOUT_Row_C0883230
typedef long Row[10];
#endif
