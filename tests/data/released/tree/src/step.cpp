struct alignas(16) Body { float at[4]; int id; };

const char *const kFile = "step.cu";
