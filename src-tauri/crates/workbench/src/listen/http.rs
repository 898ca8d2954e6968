//! Turns requests into captures, and commits into replies. A reply says no more than its status does.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use hookproof_core::{
    capture::{BODY_LIMIT, Capture},
    headers::Header,
    signature::Verdict,
};
use http_body_util::BodyExt;
use hyper::{
    HeaderMap, Method, Request, Response, StatusCode, body::Incoming, header, server::conn::http1, service::service_fn,
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use tokio::{
    sync::{Semaphore, SemaphorePermit, oneshot},
    task::AbortHandle,
    time::timeout,
};

use super::{Live, scribe::Receipt};
use crate::{bench::now, intake::Prepared};

/// How long a client may take over its headers, and again over its body.
const PATIENCE: Duration = Duration::from_secs(10);
/// Shopify gives up after five seconds, so a commit that takes longer than this is answered 503.
const COMMIT_DEADLINE: Duration = Duration::from_millis(4500);
/// A larger body is hashed and compressed off the thread that serves the others, and counts against the next.
const SMALL_BODY: usize = 256 << 10;
const LARGE_BODIES_IN_MEMORY: usize = 256 << 20;
const HEADERS_LIMIT: usize = 64 << 10;
const MOST_STRANGERS: usize = 512;

struct Intake {
    live: Arc<Live>,
    receipts: mpsc::Sender<Receipt>,
    memory: Semaphore,
}

/// The open connections that have yet to bring a signed delivery, oldest first, each with whether it now has.
#[derive(Default)]
struct Strangers(VecDeque<(AbortHandle, Arc<AtomicBool>)>);

impl Strangers {
    /// Closes the oldest if there are more than `most`, so that idle ones cannot use up the file descriptors.
    fn thin(&mut self, most: usize) {
        if self.0.len() > most {
            self.0.retain(|(task, has_signed)| !task.is_finished() && !has_signed.load(Ordering::Relaxed));
            self.0.drain(..self.0.len().saturating_sub(most)).for_each(|(task, _)| task.abort());
        }
    }
}

pub fn serve(
    socket: std::net::TcpListener,
    live: Arc<Live>,
    receipts: mpsc::Sender<Receipt>,
    mut stopped: oneshot::Receiver<()>,
) -> io::Result<JoinHandle<()>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    socket.set_nonblocking(true)?;
    let socket = runtime.block_on(async { tokio::net::TcpListener::from_std(socket) })?;
    let intake = Arc::new(Intake { live, receipts, memory: Semaphore::new(LARGE_BODIES_IN_MEMORY) });
    let serving = async move {
        let (connections, mut strangers, mut http) =
            (GracefulShutdown::new(), Strangers::default(), http1::Builder::new());
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_header_size(HEADERS_LIMIT).half_close(true);
        loop {
            let accepted = tokio::select! {
                _ = &mut stopped => break,
                accepted = socket.accept() => accepted,
            };
            let Ok((stream, _)) = accepted else {
                // Out of file descriptors, most likely.
                strangers.thin(strangers.0.len() / 2);
                tokio::time::sleep(Duration::from_millis(10)).await;
                continue;
            };
            _ = stream.set_nodelay(true);
            let (intake, has_signed) = (intake.clone(), Arc::new(AtomicBool::new(false)));
            let own = has_signed.clone();
            let service = service_fn(move |request| respond(intake.clone(), own.clone(), request));
            let task = tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
            strangers.0.push_back((task.abort_handle(), has_signed));
            strangers.thin(MOST_STRANGERS);
        }
        drop(socket);
        _ = timeout(COMMIT_DEADLINE, connections.shutdown()).await;
    };
    Ok(thread::spawn(move || runtime.block_on(serving)))
}

async fn respond(
    intake: Arc<Intake>,
    has_signed: Arc<AtomicBool>,
    request: Request<Incoming>,
) -> Result<Response<String>, Infallible> {
    let mut response = Response::default();
    *response.status_mut() = if request.method() == Method::POST {
        match receive(&intake, &has_signed, request).await {
            Some(Verdict::Valid) => StatusCode::OK,
            Some(Verdict::NotChecked) => StatusCode::PAYLOAD_TOO_LARGE,
            Some(_) => StatusCode::UNAUTHORIZED,
            None => StatusCode::SERVICE_UNAVAILABLE,
        }
    } else {
        response.headers_mut().insert(header::ALLOW, header::HeaderValue::from_static("POST"));
        StatusCode::METHOD_NOT_ALLOWED
    };
    Ok(response)
}

/// Nothing if it cannot be stored just now.
async fn receive(intake: &Intake, has_signed: &AtomicBool, request: Request<Incoming>) -> Option<Verdict> {
    let ((parts, body), received_at) = (request.into_parts(), Some(now()));
    let (body, _held) = read_body(&parts.headers, body, &intake.memory).await?;
    let context = intake.live.context.lock().clone();
    let mut capture = Capture {
        received_at,
        tenant: context.settings.guard.claim(parts.uri.path(), parts.uri.query().unwrap_or_default()),
        url: Some(parts.uri.to_string()),
        headers: parts
            .headers
            .iter()
            .map(|(name, value)| Header::new(name.as_str(), text_of(value.as_bytes())))
            .collect(),
        body,
        ..Capture::default()
    };
    let is_small = capture.body.as_ref().is_none_or(|body| body.len() <= SMALL_BODY);
    let mut prepare = move || Prepared::new(&mut capture, &context);
    let prepared = if is_small { prepare() } else { tokio::task::spawn_blocking(prepare).await.ok()? };
    match prepared.inspection.card.signature.verdict {
        Verdict::Valid => has_signed.store(true, Ordering::Relaxed),
        verdict if intake.live.is_over_quota.load(Ordering::Relaxed) => return Some(verdict),
        _ => {}
    }
    let (reply, committed) = oneshot::channel();
    intake.receipts.send(Receipt { prepared, reply }).ok()?;
    timeout(COMMIT_DEADLINE, committed).await.ok()?.ok()
}

/// A header's value: UTF-8, or else Latin-1, which loses no byte.
fn text_of(value: &[u8]) -> String {
    str::from_utf8(value).map_or_else(|_| value.iter().copied().map(char::from).collect(), String::from)
}

/// As much as arrives before the client stalls or hangs up, and no body past the limit, with its share of `memory`.
/// Nothing if there is no share to be had.
async fn read_body<'a>(
    headers: &HeaderMap,
    mut body: Incoming,
    memory: &'a Semaphore,
) -> Option<(Option<Vec<u8>>, SemaphorePermit<'a>)> {
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    let (mut kept, mut held) =
        (declared.is_none_or(|length| length <= BODY_LIMIT).then(Vec::new), memory.try_acquire_many(0).ok()?);
    if kept.is_none() && headers.contains_key(header::EXPECT) {
        return Some((None, held));
    }
    // A body past the limit is still read, and dropped, or the client would see a reset instead of its 413.
    let reading = async {
        while let Some(Ok(frame)) = body.frame().await {
            let Some(bytes) = frame.data_ref() else { continue };
            kept.take_if(|kept| kept.len() + bytes.len() > BODY_LIMIT);
            let Some(kept) = &mut kept else { continue };
            if kept.len() > SMALL_BODY {
                held.merge(memory.try_acquire_many(bytes.len() as u32).ok()?);
            }
            kept.extend_from_slice(bytes);
        }
        Some(())
    };
    timeout(PATIENCE, reading).await.unwrap_or(Some(()))?;
    Some((kept, held))
}
