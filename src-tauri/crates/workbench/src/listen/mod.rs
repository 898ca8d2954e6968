//! The listener. One thread speaks HTTP and prepares deliveries; another commits them in groups and judges them.

mod http;
mod scribe;

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use hookproof_core::{explain::Explained, time::Timestamp};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::oneshot;
use ts_rs::TS;

use crate::{Code, Error, Result, Workbench, context::Context};

#[derive(Default)]
pub struct ListenOptions {
    /// Loopback when absent.
    pub host: Option<IpAddr>,
    /// The workspace's setting when absent; 0 picks a free one.
    pub port: Option<u16>,
    /// Gets each card once it is judged, as long as it keeps up.
    pub feed: Option<mpsc::SyncSender<Explained>>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ListenerStatus {
    pub url: String,
    pub received: u64,
    pub last_at: Option<Timestamp>,
    /// Why deliveries cannot be stored just now. They are answered 503 until they can.
    pub alarm: Option<String>,
    pub warnings: Vec<String>,
}

/// What the two threads share.
struct Live {
    context: Mutex<Arc<Context>>,
    status: Mutex<ListenerStatus>,
}

pub struct Listener {
    live: Arc<Live>,
    stop: oneshot::Sender<()>,
    server: JoinHandle<()>,
    scribe: JoinHandle<Result<()>>,
}

impl Listener {
    pub fn status(&self) -> ListenerStatus {
        self.live.status.lock().clone()
    }

    /// Answers the requests under way, and judges all that is queued.
    pub fn stop(self) -> Result<()> {
        drop(self.stop);
        let stopped = self.server.join().and(self.scribe.join());
        stopped.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Workbench {
    /// Starts to listen, once the work that an earlier process left is finished.
    pub fn listen(&self, options: ListenOptions) -> Result<Listener> {
        let context = self.fresh_context(&*self.store()?)?;
        let host = options.host.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let address = SocketAddr::new(host, options.port.unwrap_or(context.settings.port));
        let socket = TcpListener::bind(address).map_err(|error| match error.kind() {
            std::io::ErrorKind::AddrInUse => {
                Error::new(Code::Io, format!("Port {} is in use.", address.port())).then("Choose another port.")
            }
            _ => Error::new(Code::Io, format!("Cannot listen on {address}: {error}.")),
        })?;
        self.catch_up_unless_importing()?;
        let url = format!("http://{}/", socket.local_addr()?);
        let status = ListenerStatus { url, received: 0, last_at: None, alarm: None, warnings: context.warnings() };
        let live = Arc::new(Live { context: Mutex::new(context), status: Mutex::new(status) });
        let ((receipts, inbox), (stop, stopped)) = (mpsc::channel(), oneshot::channel());
        let server = http::serve(socket, live.clone(), receipts, stopped)?;
        let scribe = scribe::Scribe { bench: self.clone(), live: live.clone(), feed: options.feed };
        Ok(Listener { live, stop, server, scribe: thread::spawn(move || scribe.run(inbox)) })
    }
}
