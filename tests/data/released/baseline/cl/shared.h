#define TILE 32

struct Image { int columns, rows; };
