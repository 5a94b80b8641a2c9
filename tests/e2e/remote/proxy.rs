//! A loopback proxy that can simulate a network failure.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Proxy {
    pub port: u16,
    is_dropping_data: Arc<AtomicBool>,
}

impl Proxy {
    pub fn start(upstream: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, is_dropping_data) =
            (listener.local_addr().unwrap().port(), Arc::<AtomicBool>::default());
        let shared_flag = is_dropping_data.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(("127.0.0.1", upstream)).unwrap();
                forward_stream(
                    client.try_clone().unwrap(),
                    server.try_clone().unwrap(),
                    shared_flag.clone(),
                );
                forward_stream(server, client, shared_flag.clone());
            }
        });
        Self { port, is_dropping_data }
    }

    /// Discards all further data, without closing any socket.
    pub fn start_dropping_data(&self) {
        self.is_dropping_data.store(true, Relaxed);
    }
}

fn forward_stream(
    mut source: TcpStream,
    mut destination: TcpStream,
    is_dropping_data: Arc<AtomicBool>,
) {
    std::thread::spawn(move || {
        let mut bytes = [0; 1 << 16];
        while let Ok(byte_count @ 1..) = source.read(&mut bytes) {
            if !is_dropping_data.load(Relaxed)
                && destination.write_all(&bytes[..byte_count]).is_err()
            {
                break;
            }
        }
        destination.shutdown(Shutdown::Both)
    });
}
