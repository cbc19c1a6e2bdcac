//! A table of what hosts give to kernels, each with its grade.

use cl_layout::report::Grade::{self, Error, Unproven, Warning};

use super::{compile, grades, project, report, said_of};

/// A kernel's parameters, the statements that launch it as `k`, and the gravest finding.
type Case = (&'static str, &'static str, Option<Grade>);

const KERNEL_TYPES: &str = "
typedef struct { float mass; int links[3]; } Node;
typedef struct { float x, y, z; } Point;
typedef struct { int count; float gain; Point at; } Params;
typedef struct { float3 at; float size; } Light;
typedef struct { float mass; int links[2]; int last[1]; } Tailed;
typedef enum { IDLE, BUSY } State;
";

const C_TYPES: &str = "
typedef struct { float mass; int links[3]; } Node;
typedef struct { int mass; int links[3]; } IntNode;
typedef struct { float weight; int links[3]; } Renamed;
typedef struct { float x, y, z; } Point;
typedef struct { int count; float gain; Point at; } Params;
typedef struct { int count; float gain; } OldParams;
typedef struct { cl_float3 at; float size; } Light;
typedef struct { float at[3]; float size; } FlatLight;
typedef struct { float x, y, z, w; int n; } Lanes;
typedef struct { float mass; int a : 4, b : 28; int rest[2]; } Bits;
typedef struct { int len; float items[]; } Flexible;
typedef struct { float mass; int links[2]; int last[1]; } Tailed;
typedef struct { Node *nodes; int *ids; float **rows; } Scene;
typedef enum { IDLE, BUSY } State;
typedef enum { OTHER_BUSY, OTHER_IDLE } Other;
typedef struct { size_t size; void *value; } Entry;
static double global_double; static float global_floats[8]; static int *global_ints;
static void as_bytes(cl_kernel k, const char *bytes, size_t size) { launch_with(k, filled(bytes, size)); }
static void *untyped(size_t size) { return calloc(1, size); }
static void *in_thread(void *k) { int n = 1; set((cl_kernel)k, 0, 4, &n); launch((cl_kernel)k); return 0; }
static cl_mem part(cl_mem whole, size_t offset, size_t size) {
    cl_buffer_region region = { offset, size };
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, 0);
}
static void *map(cl_mem b, cl_map_flags flags) { return clEnqueueMapBuffer(queue, b, 1, flags, 0, 64, 0, 0, 0, 0); }
static void unmap(cl_mem b, void *host) { check(clEnqueueUnmapMemObject(queue, b, host, 0, 0, 0)); }
static cl_sampler sampler(void) { return clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, 0); }
#define VALUE(v) set(k, 0, sizeof(v), &(v)); launch(k)
#define ARRAY(T) T *host = calloc(48, sizeof(T)); launch_with(k, filled(host, 48 * sizeof(T)))
";

#[rustfmt::skip]
const IN_C: &[Case] = &[
    ("int n", "int n = 1; VALUE(n);", None),
    ("uint n", "int n = 1; VALUE(n);", Some(Warning)),
    ("float n", "int n = 1; VALUE(n);", Some(Error)),
    ("float n", "VALUE(global_double);", Some(Error)),
    ("long n", "VALUE(global_double);", Some(Error)),
    ("ulong n", "int n = 1; set(k, 0, 8, &n); launch(k);", Some(Error)),
    ("ulong n", "uint64_t n = 0; VALUE(n);", None),
    ("int n", "int64_t n = 1; set(k, 0, 4, &n); launch(k);", Some(Unproven)),
    ("float n", "static float n; VALUE(n);", None),
    ("float n", "VALUE(global_floats[3]);", None),
    ("float4 v", "set(k, 0, 16, &global_floats[4]); launch(k);", None),
    ("float4 v", "set(k, 0, 16, &global_floats[6]); launch(k);", Some(Error)),
    ("float4 v", "cl_float4 v = {0}; VALUE(v);", None),
    ("float4 v", "cl_int4 v = {0}; VALUE(v);", Some(Error)),
    ("float3 v", "cl_float3 v = {0}; VALUE(v);", None),
    ("float v", "cl_float4 v = {0}; VALUE(v.s[2]);", None),
    ("float4 v", "Lanes l = {0}; set(k, 0, 16, &l.x); launch(k);", None),
    ("Params p", "Params p = {0}; VALUE(p);", None),
    ("Params p", "OldParams p = {0}; VALUE(p);", Some(Error)),
    ("int n", "Params p = {0}; VALUE(p.count);", None),
    ("int n", "Params p = {0}; VALUE(p.at.y);", Some(Error)),
    ("Point p", "Params *p = calloc(9, sizeof *p); VALUE(p[7].at);", None),
    ("int n", "Params *p = calloc(90000, sizeof *p); VALUE(p[80000].gain);", Some(Error)),
    ("State s", "State s = BUSY; VALUE(s);", None),
    ("State s", "Other s = OTHER_BUSY; VALUE(s);", Some(Error)),
    ("int n", "void *n = untyped(4); set(k, 0, 4, n); launch(k);", Some(Unproven)),
    ("int n", "pthread_t t; pthread_create(&t, 0, in_thread, k); pthread_join(t, 0);", None),
    ("float n", "pthread_t t; pthread_create(&t, 0, in_thread, k); pthread_join(t, 0);", Some(Error)),
    // One line sets a right value, and then a wrong one.
    ("int n", "int a = 1; float b = 1; void *all[] = { &a, &b }; for (int i = 0; i < 2; i++) { set(k, 0, 4, all[i]); launch(k); }", Some(Error)),
    ("int a, float b", "int a = 1; float b = 1; Entry all[] = { { 4, &a }, { 4, &b } }; for (int i = 0; i < 2; i++) set(k, i, all[i].size, all[i].value); launch(k);", None),
    ("int n", "float old = 0; int n = 1; set(k, 0, 4, &old); VALUE(n);", None),
    ("int n", "int n = 1; set(k, 1, 4, &n); VALUE(n);", Some(Error)),
    ("ulong n", "launch_with(k, empty(8));", Some(Error)),
    ("ulong n", "uint64_t n = (uint64_t)empty(8); VALUE(n);", None),
    ("global int *p, local int *tile", "bind(k, 0, 0); set(k, 1, 64, 0); launch(k);", None),
    ("global int *p", "double x = 0; VALUE(x);", Some(Error)),
    ("global int *p", "long null = 0; VALUE(null);", None),
    ("sampler_t s", "cl_sampler s = sampler(); VALUE(s);", None),
    ("sampler_t s", "union { cl_sampler s; double d; } any = { sampler() }; VALUE(any);", None),
    ("sampler_t s", "cl_sampler s = sampler(); char bytes[8]; memcpy(bytes, &s, 8); VALUE(bytes);", None),
    ("float n", "char bytes[4] = {0}; VALUE(bytes);", Some(Warning)),

    ("global Node *p", "ARRAY(Node);", None),
    ("constant Node *p", "ARRAY(IntNode);", Some(Error)),
    ("global Node *p", "ARRAY(Renamed);", Some(Unproven)),
    ("global Node *p", "ARRAY(Bits);", Some(Unproven)),
    ("global Light *p", "ARRAY(Light);", None),
    ("global Light *p", "ARRAY(FlatLight);", Some(Error)),
    ("global float *p", "ARRAY(double);", Some(Error)),
    ("global ulong *p", "ARRAY(unsigned);", Some(Error)),
    ("global float4 *p", "ARRAY(float);", None),
    ("global float4 *p", "ARRAY(int);", Some(Error)),
    ("global float2 *p", "ARRAY(cl_float4);", Some(Error)),
    ("global Point *p", "ARRAY(float);", None),
    ("global float *p", "ARRAY(Point);", None),
    ("global float3 *p", "ARRAY(Point);", Some(Error)),
    ("global float3 *p", "ARRAY(float);", Some(Unproven)),
    ("global float3 *p", "ARRAY(cl_float3);", None),
    ("global float3 *p", "float rows[8][3] = {0}; launch_with(k, filled(rows, sizeof rows));", Some(Error)),
    ("global float *p", "float rows[8][3] = {0}; launch_with(k, filled(rows, sizeof rows));", None),
    ("global Node *p", "ARRAY(float);", Some(Error)),
    ("global Node *p", "ARRAY(unsigned char);", Some(Warning)),
    ("global uchar4 *p", "ARRAY(unsigned char);", None),
    ("global uchar *p", "ARRAY(int);", Some(Unproven)),
    ("global void *p", "ARRAY(int);", Some(Unproven)),
    ("global float *p", "int ints[4] = {0}; as_bytes(k, (char *)ints, sizeof ints);", Some(Error)),
    ("global float *p", "as_bytes(k, untyped(16), 16);", Some(Unproven)),
    ("global float *p", "float *a = calloc(4, 4); int *b = (int *)a; launch_with(k, filled(a, 16));", Some(Unproven)),
    ("global float *p", "char *bytes = calloc(4, 4); int *stale = (int *)bytes; launch_with(k, filled(bytes, 16));", Some(Unproven)),
    ("global float *p", "float *a = calloc(4, 4); char *bytes = (char *)a; launch_with(k, filled(bytes, 16));", None),
    ("global float *p", "int ints[4] = {0}; char *bytes = (char *)ints; launch_with(k, filled(bytes, 16));", Some(Error)),
    ("global int *p", "char is_over = 0; launch_with(k, filled(&is_over, 1));", Some(Error)),
    ("global float *p", "global_ints = calloc(4, 4); launch_with(k, filled(global_ints, 16));", Some(Error)),
    ("global float *p", "volatile int n = 4; int ints[n], *first = ints; launch_with(k, filled(first, 16));", Some(Error)),
    ("global float *p", "Flexible *f = calloc(1, 68); launch_with(k, filled(f->items, 64));", None),
    ("global int *p", "Tailed *t = calloc(1, 76); launch_with(k, filled(t->last, 64));", None),
    ("global Tailed *p", "Tailed *all = calloc(9, 16); launch_with(k, filled(all + 2, 32));", Some(Unproven)),
    ("global Node *p", "Scene *s = calloc(1, sizeof *s); s->nodes = calloc(9, 16); launch_with(k, filled(s->nodes + 2, 64));", None),
    ("global int *p", "Scene s = {0}; s.rows = calloc(9, 8); s.rows[5] = calloc(4, 4); launch_with(k, filled(s.rows[5], 16));", Some(Error)),

    ("global Params *p", "Params p = {0}; cl_mem b = filled(&p, sizeof p); float gain = 2; put(b, 4, 4, &gain); launch_with(k, b);", None),
    ("global Params *p", "Params p = {0}; cl_mem b = filled(&p, sizeof p); int gain = 2; put(b, 4, 4, &gain); launch_with(k, b);", Some(Error)),
    ("global Node *p", "IntNode all[2] = {0}; cl_mem b = filled(all, 32); int link = 2; put(b, 4, 4, &link); launch_with(k, b);", Some(Error)),
    ("global Node *p", "IntNode all[2] = {0}; cl_mem b = filled(all, 32); Node n = {0}; put(b, 0, 4, &n.mass); launch_with(k, b);", Some(Error)),
    ("global Node *p", "Node all[2] = {0}; cl_mem b = filled(all, 32); put(b, 0, 4, &all[1].mass); launch_with(k, b);", None),
    ("global Node *p", "IntNode old[4] = {0}; cl_mem b = filled(old, 64); Node n = {0}; put(b, 0, 16, &n); launch_with(k, b);", None),
    ("global Params *p", "Point at = {0}; cl_mem b = empty(40); put(b, 28, 12, &at); launch_with(k, b);", None),
    ("global Params *p", "OldParams p = {0}; launch_with(k, filled(&p, sizeof p));", Some(Error)),
    ("global Node *p", "Node n[2] = {0}; cl_mem b = empty(64); put(b, 2, 32, n); launch_with(k, b);", Some(Unproven)),
    ("global float *p", "int old[8] = {0}; cl_mem b = filled(old, 32); put(b, 0, 16, global_floats); launch_with(k, b);", None),
    ("global float *p", "int ints[8] = {0}; cl_mem b = empty(64); put(b, 0, 32, ints); put(b, 32, 32, global_floats); launch_with(k, b);", Some(Error)),
    ("global float *p", "int out[4]; cl_mem b = empty(16); launch_with(k, b); get(b, 16, out);", Some(Error)),
    ("global float *p", "int ints[4] = {0}; cl_mem b = empty(16); launch_with(k, b); put(b, 0, 16, ints); get(b, 16, ints);", None),
    ("global float *p", "int ints[4] = {0}; clReleaseMemObject(filled(ints, 16)); launch_with(k, empty(16));", None),
    ("global float *p", "int ints[4] = {0}; cl_mem b = filled(ints, 16); clRetainMemObject(b); clReleaseMemObject(b); launch_with(k, b);", Some(Error)),
    ("global float *p", "int ints[4] = {0}; cl_mem b = empty(16); clEnqueueCopyBuffer(queue, filled(ints, 16), b, 0, 0, 16, 0, 0, 0); launch_with(k, b);", Some(Error)),
    ("global float *p", "int out[4]; cl_mem b = empty(16), c = empty(16); launch_with(k, b); clEnqueueCopyBuffer(queue, b, c, 0, 0, 16, 0, 0, 0); get(c, 16, out);", Some(Error)),
    ("global float *p", "int ints[8] = {0}; cl_mem b = empty(8192); put(b, 0, 32, ints); put(b, 4096, 32, global_floats); launch_with(k, part(b, 4096, 32));", None),
    ("global float *p", "int ints[2048] = {0}; launch_with(k, part(filled(ints, 8192), 4096, 32));", Some(Error)),
    ("global float *p", "cl_mem b = empty(64); float *f = map(b, CL_MAP_WRITE); unmap(b, f); launch_with(k, b);", None),
    ("global float *p", "cl_mem b = empty(64); int *i = map(b, CL_MAP_WRITE); launch_with(k, b);", Some(Unproven)),
    ("global float *p", "cl_mem b = empty(64); launch_with(k, b); float *f = map(b, CL_MAP_READ); unmap(b, f);", None),
    ("global float *p", "cl_mem b = empty(64); launch_with(k, b); int *i = map(b, CL_MAP_READ); unmap(b, i);", Some(Error)),
    ("global float *p", "cl_mem b = empty(64); launch_with(k, b); int *i = map(b, CL_MAP_READ);", Some(Unproven)),
    ("global float *p", "int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0); clSetKernelArgSVMPointer(k, 0, shared); launch(k);", Some(Error)),
];

const CPP_TYPES: &str = "
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <array>
#include <complex>
#include <map>
#include <memory>
#include <thread>
#include <vector>
struct Mass { float mass; };
struct Node : Mass { std::array<int, 3> links; static int count; int first() { return links[0]; } };
struct Virtual { float mass; int link; virtual ~Virtual() {} };
struct Point { float x, y, z; };
struct Tailed { float mass; int links[2]; int last[1]; };
static cl::Image2D image() { return cl::Image2D(cl::Context(context, true), 0, cl::ImageFormat(CL_RGBA, CL_FLOAT), 4, 4); }
enum class State { Idle, Busy };
template <class T> struct Holder {
    virtual ~Holder() {}
    T value{};
    std::unique_ptr<std::vector<T>> items{new std::vector<T>(9)};
    void send(cl_kernel k) { set(k, 0, sizeof value, &value); launch(k); }
    void upload(cl_kernel k) { launch_with(k, filled(items->data() + 2, 4 * sizeof(T))); }
};
template <class... T> void call(cl_kernel k, T... values) { int i = 0; (set(k, i++, sizeof values, &values), ...); launch(k); }
template <class T> void iterators(cl_kernel k) {
    std::vector<T> host(16);
    cl::Buffer buffer(cl::CommandQueue(queue, true), host.begin(), host.end(), true);
    cl::Kernel(k, true).setArg(0, buffer);
    launch(k);
}
";

#[rustfmt::skip]
const IN_CPP: &[Case] = &[
    ("int a, float b", "call(k, 1, 0.5f);", None),
    ("int a, float b", "call(k, 0.5f, 1);", Some(Error)),
    ("float n", "cl::Kernel(k, true).setArg(0, 0.5f); launch(k);", None),
    ("float n", "cl::Kernel(k, true).setArg(0, 1); launch(k);", Some(Error)),
    ("float4 v", "cl::Kernel(k, true).setArg(0, cl_float4{}); launch(k);", None),
    ("float2 v", "call(k, std::complex<float>());", None),
    ("State s", "call(k, State::Busy);", None),
    ("sampler_t s", "cl::Kernel(k, true).setArg(0, cl::Sampler(cl::Context(context, true), 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST)); launch(k);", None),
    ("read_only image2d_t i", "cl::Kernel(k, true).setArg(0, image()); launch(k);", None),
    ("global float *p", "cl::Image2D unknown = image(); cl::Kernel(k, true).setArg(0, unknown); launch(k);", Some(Unproven)),
    ("ulong n", "cl::Buffer buffer(empty(8)); cl::Kernel(k, true).setArg(0, buffer); launch(k);", Some(Error)),
    ("Node n", "std::make_shared<Holder<Node>>()->send(k);", None),
    ("int n", "std::make_shared<Holder<float>>()->send(k);", Some(Error)),
    ("global Node *p", "Holder<Node>().upload(k);", None),
    ("global Tailed *p", "Holder<Tailed>().upload(k);", None),
    ("global Node *p", "Holder<Virtual>().upload(k);", Some(Error)),
    ("global float3 *p", "Holder<std::array<float, 3>>().upload(k);", Some(Error)),
    ("global float4 *p", "Holder<cl_float4>().upload(k);", None),
    ("global float *p", "iterators<float>(k);", None),
    ("global float *p", "iterators<int>(k);", Some(Error)),
    ("global float *p", "std::vector<char> bytes(64); launch_with(k, filled(bytes.data(), 64));", Some(Warning)),
    ("global float *p", "std::vector<std::vector<int>> rows(40, std::vector<int>(4)); launch_with(k, filled(rows[33].data(), 16));", Some(Error)),
    ("global float *p", "std::vector<int> ints(4); std::thread([&] { launch_with(k, filled(ints.data(), 16)); }).join();", Some(Error)),
    ("float n", "std::vector<Point> all(300); for (auto &it : all) { set(k, 0, 4, &it.y); launch(k); }", None),
];

fn grade_each(cases: &[Case], types: &str, file: &str, compilers: [&str; 2]) {
    let mut kernels = KERNEL_TYPES.to_owned();
    let (mut host, mut calls) = (types.to_owned(), String::new());
    for (index, (parameters, statements, _)) in cases.iter().enumerate() {
        kernels += &format!("kernel void k{index}({parameters}) {{}}\n");
        host += &format!("static void case{index}(cl_kernel k) {{ {statements} }}\n");
        calls += &format!("case{index}(kernel(\"k{index}\"));\n");
    }
    let folder =
        project(&kernels, file, &format!("{host}int main(void) {{ start(\"\");\n{calls}}}"));

    let mut wrong = Vec::new();
    for compiler in compilers {
        compile(&folder, &format!("{compiler} -g {file}"));
        let report = report(&folder);
        let grades = grades(&report);

        for (index, case) in cases.iter().enumerate() {
            let name = format!("k{index}");
            if grades[&name] != case.2 {
                wrong.push(format!("{compiler}: {case:?}\n{}", said_of(&report, &name)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn hosts_in_c() {
    grade_each(IN_C, C_TYPES, "app.c", ["gcc", "clang -gdwarf-4"]);
}

#[test]
fn hosts_in_cplusplus() {
    grade_each(IN_CPP, CPP_TYPES, "app.cpp", ["g++ -std=c++17 -gdwarf-4", "clang++ -std=c++17"]);
}
