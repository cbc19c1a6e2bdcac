// What a query in CUDA is written with. No template here can fail, since an error in one would
// not be blamed on its question. Each name has our prefix, to stay clear of a user's macros.
#if defined __CUDACC_RTC__ && !defined CL_LAYOUT_LIBCLANG
#define CL_LAYOUT_OFFSET_IN(T) __INTADDR__(&((T *)0)->
#else
#define CL_LAYOUT_OFFSET_IN(T) __builtin_offsetof(T,
#endif

template <class cl_layout_T> struct cl_layout_plain { typedef cl_layout_T cl_layout_type; };
template <class cl_layout_T> struct cl_layout_plain<const cl_layout_T> : cl_layout_plain<cl_layout_T> {};
template <class cl_layout_T> struct cl_layout_plain<volatile cl_layout_T> : cl_layout_plain<cl_layout_T> {};
template <class cl_layout_T> struct cl_layout_plain<const volatile cl_layout_T> : cl_layout_plain<cl_layout_T> {};

template <unsigned cl_layout_N> struct cl_layout_is { static const unsigned cl_layout_value = cl_layout_N; };

template <class, class> struct cl_layout_same : cl_layout_is<0> {};
template <class cl_layout_T> struct cl_layout_same<cl_layout_T, cl_layout_T> : cl_layout_is<1> {};

template <class> struct cl_layout_array : cl_layout_is<0>, cl_layout_plain<char> {};
template <class cl_layout_T> struct cl_layout_array<cl_layout_T[]> : cl_layout_is<1>, cl_layout_plain<cl_layout_T> {};
template <class cl_layout_T, decltype(sizeof 0) cl_layout_N>
struct cl_layout_array<cl_layout_T[cl_layout_N]> : cl_layout_is<1>, cl_layout_plain<cl_layout_T> {};

// The codes of `__builtin_classify_type`.
template <class cl_layout_T> struct cl_layout_class
    : cl_layout_is<__is_union(cl_layout_T) ? 13 : __is_class(cl_layout_T) ? 12 : 14 * cl_layout_array<cl_layout_T>::cl_layout_value> {};
template <class cl_layout_T> struct cl_layout_class<cl_layout_T *> : cl_layout_is<5> {};
template <class cl_layout_T> struct cl_layout_class<cl_layout_T *__restrict__> : cl_layout_is<5> {};

// What an enum is stored as. Any other type stands for itself.
template <class cl_layout_T, bool = __is_enum(cl_layout_T)> struct cl_layout_stored : cl_layout_plain<cl_layout_T> {};
template <class cl_layout_T> struct cl_layout_stored<cl_layout_T, true> : cl_layout_plain<__underlying_type(cl_layout_T)> {};

template <class, class = void> struct cl_layout_number : cl_layout_is<0> {};
#ifdef CL_LAYOUT_LOOSE
template <class cl_layout_T> struct cl_layout_number<cl_layout_loose<cl_layout_T> > : cl_layout_number<cl_layout_T> {};
#endif
