#ifndef CL_LAYOUT_Tally_8B3D8BF8
#define CL_LAYOUT_Tally_8B3D8BF8
typedef struct Tally {
    uint count;
    float weights[4];
} Tally;
#endif
#define A_CHAR (-1)
#define A_UCHAR 255
#define A_SHORT (-32768)
#define A_USHORT 65535
#define AN_INT (-2147483647 - 1)
#define A_UINT 4294967295u
#define A_LONG (-9223372036854775807l - 1)
#define A_ULONG 18446744073709551615ul
#define A_FLOAT 0.1f
#define A_DOUBLE (-1e300)
#define NO_NUMBER NAN
#define NO_END (-INFINITY)
#define A_LENGTH 12
#define A_FLAG 1
#define CHARS ((char2)((-1), (-1)))
#define UCHARS ((uchar16)(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1))
#define SHORTS ((short8)(1, 1, 1, 1, 1, 1, 1, 1))
#define USHORTS ((ushort4)(1, 1, 1, 1))
#define INTS ((int3)(1, 1, 1))
#define UINTS ((uint2)(1u, 1u))
#define LONGS ((long2)(1l, 1l))
#define ULONGS ((ulong2)(1ul, 1ul))
#define FLOATS ((float3)(0.0f, (-9.81f), 1.0f))
#define DOUBLES ((double2)(1.0, 1.0))
