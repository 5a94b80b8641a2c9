# Selects a Rust toolchain that has standard libraries for other targets. Source it from the
# checkout's root. Needs micromamba. conda-forge's Rust is older than this crate's `rust-version`.

mkdir -p target/cross
cross=$(cd target/cross && pwd -P)
[ -x "$cross/toolchain/bin/cargo" ] || micromamba create -qy -p "$cross/toolchain" -c conda-forge \
  rust rust-src rust-std-x86_64-pc-windows-msvc rust-std-aarch64-apple-darwin

export PATH=$cross/toolchain/bin:$PATH CARGO_TARGET_DIR=$cross/build AWS_LC_SYS_PREBUILT_NASM=1
# For `-Zbuild-std`. It is set for every target, because a change reruns the shared build scripts.
export RUSTC_BOOTSTRAP=1
