#ifndef POWER
#define POWER float
#endif

struct Light { long id; POWER power; };

namespace scene {
struct LampData { float watts; };
}
