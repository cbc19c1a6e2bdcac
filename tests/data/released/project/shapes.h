typedef struct { uchar flag; float value; } Sample;
typedef struct { float4 pos; } Point;
