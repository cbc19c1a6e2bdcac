# shellcheck shell=bash
# What `test`, `test-drivers` and `.ci/run` share.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

oclgrind=/usr/lib/oclgrind/liboclgrind-rt-icd.so
logs=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$logs"' EXIT

# The build needs only a linker, so the rest, with the packages named, is installed meanwhile.
build_tests() {
    need_packages g++
    say "Building"
    cargo test --locked --workspace --no-run --message-format json-render-diagnostics >"$logs/built" &
    local building=$!
    need_packages pocl-opencl-icd ocl-icd-libopencl1 oclgrind clang libclang-dev opencl-c-headers opencl-clhpp-headers "$@"
    need_python numpy jsonschema pyopencl mako pandas pytest maturin
    wait "$building"
    scripts/build-python
}

test_binary() { grep -o "\"executable\":\"[^\"]*/deps/$1-[^\"]*" "$logs/built" | cut -d'"' -f4; }

device_tests() {
    "$(test_binary device)" --quiet
    "$target/debug/examples/particles" "$1" | tail -n 1
    "$target/debug/examples/strided_view" >/dev/null
    "$target/debug/examples/frames" 1000
}

python_tests() { "$CL_LAYOUT_PYTHON" -m pytest --quiet -p no:cacheprovider "$@"; }

# Oclgrind reports a kernel's invalid access only on stderr.
on_oclgrind() {
    local complaints=$logs/oclgrind
    OCL_ICD_VENDORS=$oclgrind CL_LAYOUT_DEVICE=oclgrind device_tests 20000 2>"$complaints"
    if grep . "$complaints"; then
        echo "Oclgrind complained"
        return 1
    fi
}

# Compilers keep only one core busy, so two halves run side by side.
in_background() {
    "$1" >"$logs/others" 2>&1 &
    others=$!
}

finish_tests() {
    local status=0
    wait "$others" || status=$?
    grep -v '^MESA: warning' "$logs/others"
    ((status == 0)) || { cat "$logs/oclgrind"; exit "$status"; }
    say "All tests passed"
}
