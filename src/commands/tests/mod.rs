//! The retry and fallback loops, on a scripted driver.

mod actions;
mod assert;
mod find;
mod fixture;
mod scripted_driver;
