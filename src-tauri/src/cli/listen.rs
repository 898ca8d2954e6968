//! `listen`.

use std::{net::IpAddr, sync::mpsc, time::Duration};

use clap::Args;
use hookproof_core::schedule::Pace;
use hookproof_workbench::{
    Result, Workbench,
    listen::{ForwardOptions, ListenOptions, ListenerStatus, News},
};
use serde_json::json;

use crate::{
    Answer, cards,
    output::{Output, plain, quiet},
    progress::watched,
    sending::Pacing,
};

#[derive(Args)]
pub struct Listen {
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long)]
    host: Option<IpAddr>,
    /// 0 picks a free one [default: the workspace's, at first 8787]
    #[arg(long)]
    port: Option<u16>,
    /// Pass each verified delivery on to your app; without a path, to the path that it came to
    #[arg(long, value_name = "URL")]
    forward: Option<String>,
    /// Forward everything once, bad signatures and duplicates too
    #[arg(long, requires = "forward")]
    pass_through: bool,
    /// Let the address to forward to be on another computer
    #[arg(long, requires = "forward")]
    allow_remote: bool,
    #[command(flatten)]
    pacing: Pacing,
}

pub fn listen(listen: Listen, bench: &Workbench, out: &mut Output) -> Answer {
    let Listen { host, port, forward, pass_through, allow_remote, pacing } = listen;
    let forward =
        forward.map(|url| ForwardOptions { url, pass_through, allow_remote, pace: pacing.over(Pace::FORWARD) });
    let (feed, news) = mpsc::sync_channel(4096);
    watched(|job| {
        let listener = bench.listen(ListenOptions { host, port, forward, feed: (!out.json).then(|| feed.clone()) })?;
        let mut follow = || -> Result<()> {
            let status = listener.status();
            status.warnings.iter().for_each(|warning| out.warn(warning));
            let onward = status.forward_to.map_or(String::new(), |target| format!(", and forwarding to {target}"));
            out.tell(&json!({ "url": status.url }), format!("Listening on {}{onward}. Ctrl-C stops.", status.url))?;
            let (mut alarm, mut warned) = (None, status.warnings);
            while !job.is_cancelled() {
                out.flush()?;
                match news.recv_timeout(Duration::from_millis(50)) {
                    Ok(News::Judged(card)) => out.line(cards::row(&card))?,
                    Ok(News::Answered(line, card)) => {
                        let verdict = quiet(format!("signature {}, {}", card.card.signature.verdict, card.card.state));
                        out.line(
                            [plain(format!("{:>7}", card.card.id)), verdict].into_iter().chain(cards::answer(&line)),
                        )?;
                    }
                    Err(_) => {}
                }
                let ListenerStatus { alarm: now, warnings, .. } = listener.status();
                warnings.iter().filter(|warning| !warned.contains(warning)).for_each(|warning| out.warn(warning));
                warned = warnings;
                match (std::mem::replace(&mut alarm, now.clone()), now) {
                    (None, Some(why)) => {
                        out.warn(format!("{why} Deliveries are answered 503 until they can be stored."))
                    }
                    (Some(_), None) => out.warn("Deliveries are being stored again."),
                    _ => {}
                }
            }
            Ok(())
        };
        let followed = follow();
        listener.stop().and(followed).map(|()| true)
    })
}
