//! The simulator as the real AWS SDK sees it. One binary, because each link is slow.

mod account_file;
mod addresses;
mod changes;
mod classic;
mod ec2;
mod faults;
mod groups;
mod lifecycle;
mod refreshes;
mod server;
mod standby;
mod subnets;
mod target_groups;
mod traffic;
mod volumes;
mod world;
