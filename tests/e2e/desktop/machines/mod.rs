//! Remote machines: real sshd and TigerVNC, moto for EC2, and a mock E2B server, all on loopback.

mod e2b;
mod e2b_server;
mod ec2;
mod remote;
mod running;
mod support;
mod windows;
