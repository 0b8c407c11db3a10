//! The simulator as the real AWS SDK sees it. One binary, because each link is slow.

mod account_file;
mod classic;
mod ec2;
mod faults;
mod lifecycle;
mod server;
mod target_groups;
mod volumes;
mod world;
