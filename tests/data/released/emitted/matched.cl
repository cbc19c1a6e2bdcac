#if defined(PYOPENCL_DECLARE_COMPLEX_TYPE) && !PYOPENCL_COMPLEX_ENABLE_EXTENDED_ALIGNMENT && !defined(CL_LAYOUT_cfloat_46808EBD)
#define CL_LAYOUT_cfloat_46808EBD
typedef cfloat_t cfloat;
#endif
#ifndef CL_LAYOUT_cfloat_46808EBD
#define CL_LAYOUT_cfloat_46808EBD
typedef struct cfloat {
    float re;
    float im;
} cfloat;
#endif

#ifndef CL_LAYOUT_Nested_inner_8B37E809
#define CL_LAYOUT_Nested_inner_8B37E809
typedef struct Nested_inner {
    uchar a;
    long b[2][3];
} Nested_inner;
#endif

#ifndef CL_LAYOUT_Nested_442D84FC
#define CL_LAYOUT_Nested_442D84FC
typedef struct Nested {
    half local_;
    cfloat wave;
    Nested_inner inner;
    char tag[3];
} Nested;
#endif
