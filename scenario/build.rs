//! The scenarios are compiled in, and Cargo cannot see that by itself.

fn main() {
    println!("cargo::rerun-if-changed=demos");
    println!("cargo::rerun-if-changed=../tests/scenarios/built-in");
}
