//! Creates and attaches an instance's extra volumes.

fn main() -> std::process::ExitCode {
    usher_shared::lambda::serve_step(&usher_shared::steps::AttachVolumes)
}
