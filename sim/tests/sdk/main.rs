//! The simulator as the real AWS SDK sees it. One binary, because each link is slow.

mod lifecycle;
mod world;
