//! Turns requests into captures, and commits into replies. A reply says no more than its status does.

use std::{
    io,
    sync::{Arc, atomic::Ordering, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    routing::post,
};
use hookproof_core::{
    capture::{BODY_LIMIT, Capture},
    headers::Header,
    signature::Verdict,
};
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{sync::oneshot, time::timeout};

use super::{Live, scribe::Receipt};
use crate::{bench::now, intake::Prepared};

/// How long a client may take over its headers, and again over its body.
const PATIENCE: Duration = Duration::from_secs(10);
/// Shopify gives up after five seconds, so a commit that takes longer than this is answered 503.
const COMMIT_DEADLINE: Duration = Duration::from_millis(4500);
/// A larger body is hashed and compressed off the thread that serves the others.
const SMALL_BODY: usize = 256 << 10;

struct Intake {
    live: Arc<Live>,
    receipts: mpsc::Sender<Receipt>,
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
    let service = TowerToHyperService::new(post(receive).with_state(Arc::new(Intake { live, receipts })));
    let serving = async move {
        let connections = GracefulShutdown::new();
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).half_close(true);
        loop {
            tokio::select! {
                _ = &mut stopped => break,
                accepted = socket.accept() => match accepted {
                    Ok((stream, _)) => {
                        _ = stream.set_nodelay(true);
                        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service.clone())));
                    }
                    // Out of file descriptors, most likely: wait for a connection to close.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                },
            }
        }
        drop(socket);
        _ = timeout(COMMIT_DEADLINE, connections.shutdown()).await;
    };
    Ok(thread::spawn(move || runtime.block_on(serving)))
}

async fn receive(State(intake): State<Arc<Intake>>, request: Request) -> StatusCode {
    let (parts, body) = request.into_parts();
    let context = intake.live.context.lock().clone();
    let mut capture = Capture {
        received_at: Some(now()),
        tenant: context.settings.guard.claim(parts.uri.path(), parts.uri.query().unwrap_or_default()),
        url: Some(parts.uri.to_string()),
        headers: parts
            .headers
            .iter()
            .map(|(name, value)| Header::new(name.as_str(), text_of(value.as_bytes())))
            .collect(),
        body: read_body(&parts.headers, body).await,
        ..Capture::default()
    };
    let is_small = capture.body.as_ref().is_none_or(|body| body.len() <= SMALL_BODY);
    let mut prepare = move || Prepared::new(&mut capture, &context);
    let prepared = if is_small { Ok(prepare()) } else { tokio::task::spawn_blocking(prepare).await };
    let Ok(prepared) = prepared else { return StatusCode::SERVICE_UNAVAILABLE };
    let verdict = match prepared.inspection.card.signature.verdict {
        verdict if verdict != Verdict::Valid && intake.live.is_over_quota.load(Ordering::Relaxed) => Some(verdict),
        _ => {
            let (reply, committed) = oneshot::channel();
            // If this fails, `reply` is dropped, which answers 503.
            _ = intake.receipts.send(Receipt { prepared, reply });
            timeout(COMMIT_DEADLINE, committed).await.ok().and_then(Result::ok)
        }
    };
    match verdict {
        Some(Verdict::Valid) => StatusCode::OK,
        Some(Verdict::NotChecked) => StatusCode::PAYLOAD_TOO_LARGE,
        Some(_) => StatusCode::UNAUTHORIZED,
        None => StatusCode::SERVICE_UNAVAILABLE,
    }
}

/// A header's value: UTF-8, or else Latin-1, which loses no byte.
fn text_of(value: &[u8]) -> String {
    str::from_utf8(value).map_or_else(|_| value.iter().copied().map(char::from).collect(), String::from)
}

/// As much as arrives before the client stalls or hangs up; nothing past the limit.
async fn read_body(headers: &HeaderMap, mut body: Body) -> Option<Vec<u8>> {
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    let mut kept = declared.is_none_or(|length| length <= BODY_LIMIT).then(Vec::new);
    if kept.is_none() && headers.contains_key(header::EXPECT) {
        return None;
    }
    // A body past the limit is still read, and dropped, or the client would see a reset instead of its 413.
    let reading = async {
        while let Some(Ok(frame)) = body.frame().await {
            let Some(bytes) = frame.data_ref() else { continue };
            kept.take_if(|kept| kept.len() + bytes.len() > BODY_LIMIT);
            kept.iter_mut().for_each(|kept| kept.extend_from_slice(bytes));
        }
    };
    _ = timeout(PATIENCE, reading).await;
    kept
}
