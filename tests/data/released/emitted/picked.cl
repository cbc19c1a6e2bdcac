#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#elif !defined(CL_LAYOUT_HALF_VECTORS)
#define CL_LAYOUT_HALF_VECTORS
typedef half half2 __attribute__((ext_vector_type(2)));
typedef half half3 __attribute__((ext_vector_type(3)));
typedef half half4 __attribute__((ext_vector_type(4)));
typedef half half8 __attribute__((ext_vector_type(8)));
typedef half half16 __attribute__((ext_vector_type(16)));
#endif

#ifndef CL_LAYOUT_Word_B4433CE9
#define CL_LAYOUT_Word_B4433CE9
typedef union Word {
    uint whole;
    uchar4 parts;
} __attribute__((aligned(8))) Word;
#endif

#ifndef CL_LAYOUT_Pixel_7274314D
#define CL_LAYOUT_Pixel_7274314D
typedef struct Pixel {
    uchar on;
    half2 colour;
} Pixel;
#endif
