//! Creates and attaches an instance's extra volumes.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_function(&usher_shared::volumes::AttachVolumes)
}
