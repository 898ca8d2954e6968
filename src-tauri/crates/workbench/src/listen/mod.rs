//! The listener. One thread speaks HTTP and prepares deliveries; another commits them in groups and judges them; a
//! third forwards them, if it is asked to.

mod forward;
mod http;
pub mod quota;
mod scribe;

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
};

pub use forward::{ForwardOptions, Forwarding};
use hookproof_core::{
    attempt::Purpose,
    explain::Explained,
    schedule::{Pace, Schedule},
    time::Timestamp,
};
use hookproof_store::Store;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::oneshot;
use ts_rs::TS;

use crate::{Code, Error, Packing, Result, Target, Workbench, bench::log, card::AttemptLine, context::Context, send};

/// Shared by the listeners that are running.
const LISTEN_LOCK: &str = "listen.lock";

pub enum News {
    Judged(Explained),
    Answered(AttemptLine, Explained),
}

#[derive(Default)]
pub struct ListenOptions {
    /// Loopback when absent.
    pub host: Option<IpAddr>,
    /// The workspace's setting when absent; 0 picks a free one.
    pub port: Option<u16>,
    pub forward: Option<ForwardOptions>,
    /// Gets the news as long as it keeps up.
    pub feed: Option<mpsc::SyncSender<News>>,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct ListenerStatus {
    pub url: String,
    pub received: u64,
    pub last_at: Option<Timestamp>,
    /// Why deliveries cannot be stored just now. They are answered 503 until they can.
    pub alarm: Option<String>,
    pub warnings: Vec<String>,
    pub forward_to: Option<String>,
    pub pass_through: bool,
    /// How many the target has acknowledged.
    pub forwarded: u64,
    /// Why forwarding cannot go on just now.
    pub forward_alarm: Option<String>,
}

/// The target that receipts are to go to, and how.
type Outbox = (String, Purpose);

/// What the threads share.
struct Live {
    context: Mutex<Arc<Context>>,
    status: Mutex<ListenerStatus>,
    /// Set once all that was received is judged.
    is_stopping: AtomicBool,
    is_over_quota: AtomicBool,
}

pub struct Listener {
    live: Arc<Live>,
    stop: oneshot::Sender<()>,
    server: JoinHandle<()>,
    scribe: JoinHandle<Result<()>>,
    forwarder: Option<JoinHandle<Result<()>>>,
}

impl Listener {
    pub fn status(&self) -> ListenerStatus {
        self.live.status.lock().clone()
    }

    /// Answers the requests under way, judges all that is queued, and forwards what is ready.
    pub fn stop(self) -> Result<()> {
        drop(self.stop);
        let stopped = self.server.join().and(self.scribe.join());
        self.live.is_stopping.store(true, Ordering::Relaxed);
        let forwarded = self.forwarder.map_or(Ok(Ok(())), JoinHandle::join);
        [stopped, forwarded]
            .into_iter()
            .try_for_each(|ended| ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Workbench {
    /// Fails if a listener is running, and keeps one from starting until the file is dropped.
    pub(crate) fn exclude_listeners(&self) -> Result<std::fs::File> {
        self.try_lock(LISTEN_LOCK)?
            .ok_or_else(|| Error::new(Code::Refused, "A listener is running in this workspace.").then("Stop it first."))
    }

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
        let status = ListenerStatus { url, warnings: context.warnings(), ..ListenerStatus::default() };
        let live = Arc::new(Live {
            context: Mutex::new(context),
            status: Mutex::new(status),
            is_stopping: false.into(),
            is_over_quota: false.into(),
        });
        let own = socket.local_addr()?.port();
        let forwarding = options.forward.map(|forward| self.forward(forward, own, live.clone(), options.feed.clone()));
        let (outbox, forwarder) = forwarding.transpose()?.unzip();
        let ((receipts, inbox), (stop, stopped)) = (mpsc::channel(), oneshot::channel());
        let scribe = scribe::Scribe::new(self, live.clone(), options.feed, outbox)?;
        let server = http::serve(socket, live.clone(), receipts, stopped)?;
        Ok(Listener { live, stop, server, scribe: thread::spawn(move || scribe.run(inbox)), forwarder })
    }

    fn forward(
        &self,
        options: ForwardOptions,
        own_port: u16,
        live: Arc<Live>,
        feed: Option<mpsc::SyncSender<News>>,
    ) -> Result<(Outbox, JoinHandle<Result<()>>)> {
        let address = Target::Url { url: options.url };
        let target = send::consented(&address, options.allow_remote)?;
        if address.is_loopback() && address.port() == Some(own_port) {
            return Err(Error::new(Code::BadInput, format!("{target} is this listener itself.")));
        }
        let (purpose, pace) = match options.pass_through {
            true => (Purpose::PassThrough, Pace { tries: 1, ..options.pace }),
            false => (Purpose::Forward, options.pace),
        };
        let courier = send::courier(&address, Packing::default(), &pace)?;
        let busy = || Error::new(Code::Refused, "Another listener is forwarding from this workspace.");
        let (lock, store) = (self.try_lock(forward::FORWARD_LOCK)?.ok_or_else(busy)?, Store::open(self.folder())?);
        store.write(|writer| log(writer, &format!("{purpose}.start"), format!("to {target}"), None))?;
        let mut status = live.status.lock();
        (status.forward_to, status.pass_through) = (Some(target.clone()), options.pass_through);
        drop(status);
        let mut journal =
            forward::Forwarder { store, live, feed, target: target.clone(), purpose, state: Default::default() };
        let forwarder = thread::spawn(move || {
            let _forwarding = lock;
            send::run(&courier, &mut Schedule::open_ended(pace), &mut journal)
        });
        Ok(((target, purpose), forwarder))
    }
}
