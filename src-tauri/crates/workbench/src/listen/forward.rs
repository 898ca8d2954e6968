//! Passes live receipts on to a developer's app, from the outbox in which they were committed.

use std::{
    sync::{Arc, atomic::Ordering, mpsc::SyncSender},
    time::{Duration, Instant},
};

use hookproof_core::{
    DeliveryId,
    attempt::{Purpose, SendAttempt},
    card::Card,
    failure::FailureClass,
    schedule::{Pace, Schedule, Sequel, Ticket},
    state::State,
    time::Timestamp,
};
use hookproof_formats::parcel::Parcel;
use hookproof_store::{
    Store, Writer,
    sending::{Backlog, Pause, PauseField},
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Live, News};
use crate::{
    Code, Error, Result, Workbench,
    bench::{find_card, log, now, required},
    card::AttemptLine,
    keys::shop_domain,
    personal::veiled_attempt,
    send::{self, Answered, Flow, Journal},
};

pub(super) const FORWARD_LOCK: &str = "forward.lock";
const LOADED_AT_ONCE: u32 = 4096;
/// How long a listener that is stopping goes on with what is ready. The rest stays in the outbox.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Clone, Deserialize, TS)]
pub struct ForwardOptions {
    pub url: String,
    /// Send everything once, bad signatures and duplicates too, and move no card.
    pub pass_through: bool,
    pub allow_remote: bool,
    pub pace: Pace,
}

#[derive(Debug, Serialize, TS)]
pub struct Forwarding {
    pub backlogs: Vec<Backlog>,
    pub pauses: Vec<Pause>,
}

pub(super) struct Forwarder {
    pub store: Store,
    pub live: Arc<Live>,
    pub feed: Option<SyncSender<News>>,
    pub target: String,
    pub purpose: Purpose,
    pub state: Loaded,
}

#[derive(Default)]
pub(super) struct Loaded {
    last: DeliveryId,
    pauses: Vec<Pause>,
    /// Taken off the schedule because their shop or topic is paused.
    parked: Vec<Card>,
    stopping_since: Option<Instant>,
}

fn is_paused(card: &Card, pauses: &[Pause]) -> bool {
    pauses.iter().any(|Pause { field, name }| match (field, &card.shop, &card.topic) {
        (PauseField::Shop, Some(shop), _) => shop == name,
        (PauseField::Topic, _, Some(topic)) => {
            let topic = topic.to_ascii_lowercase();
            name.split_once('*').map_or(topic == *name, |(start, end)| topic.starts_with(start) && topic.ends_with(end))
        }
        _ => false,
    })
}

impl Forwarder {
    /// Receipts go on being stored while the workspace cannot be written, so this waits, and raises the alarm.
    fn persist<T>(&mut self, work: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        loop {
            let outcome = work(self);
            self.live.status.lock().forward_alarm = outcome.as_ref().err().map(|error| error.message.clone());
            if outcome.is_ok() || self.live.is_stopping.load(Ordering::Relaxed) {
                return outcome;
            }
            std::thread::sleep(Duration::from_millis(250));
        }
    }

    fn attempt(&self, at: Timestamp) -> SendAttempt {
        SendAttempt { at, purpose: self.purpose, batch: None, target: self.target.clone(), answer: None }
    }

    fn begin(&self, writer: &Writer, card: &mut Card, at: Timestamp) -> Result<Option<Parcel>> {
        let attempt = self.attempt(at);
        let skipped = match writer.capture(card)? {
            _ if attempt.purpose == Purpose::Forward && writer.is_acknowledged(&self.target, card)? => {
                "not forwarded: the target has acknowledged this webhook id and body"
            }
            Some(capture) => {
                writer.put_attempt(card, &attempt)?;
                return Ok(Some(capture.into()));
            }
            None => "not forwarded: the stored bytes no longer match their digest",
        };
        writer.take_from_outbox(card.id)?;
        match card.state {
            State::Retrying => send::card::rest(writer, card, skipped)?,
            _ => writer.add_event(card, at, Some(skipped))?,
        }
        Ok(None)
    }

    fn write(&mut self, answered: &[Answered], starting: &[DeliveryId], at: Timestamp) -> Result<Vec<Option<Parcel>>> {
        let (mut news, mut parked, mut parcels) = (Vec::new(), Vec::new(), Vec::new());
        self.store.write(|writer| -> Result<()> {
            for Answered { id, at, answer, sequel } in answered {
                let mut card = find_card(writer, *id)?;
                let attempt =
                    veiled_attempt(writer, &card, &SendAttempt { answer: Some(answer.clone()), ..self.attempt(*at) })?;
                send::card::take(writer, &mut card, &attempt, *sequel)?;
                if *sequel != Sequel::Again {
                    writer.take_from_outbox(*id)?;
                }
                news.push(News::Answered(AttemptLine::new(attempt, &card), card.into()));
            }
            for id in starting {
                let mut card = find_card(writer, *id)?;
                if is_paused(&card, &self.state.pauses) {
                    parked.push(card);
                    parcels.push(None);
                } else {
                    parcels.push(self.begin(writer, &mut card, at)?);
                }
            }
            Ok(())
        })?;

        self.state.parked.append(&mut parked);
        self.live.status.lock().forwarded += answered.iter().filter(|one| one.sequel == Sequel::Done).count() as u64;
        self.feed.iter().for_each(|feed| news.drain(..).for_each(|news| _ = feed.try_send(news)));
        Ok(parcels)
    }
}

impl Journal for Forwarder {
    fn poll(&mut self, schedule: &mut Schedule) -> Result<Flow> {
        let is_stopping = self.live.is_stopping.load(Ordering::Relaxed);
        let read =
            |own: &mut Self| Ok((own.store.pauses()?, own.store.outbox(&own.target, own.state.last, LOADED_AT_ONCE)?));
        let (pauses, arrived) = self.persist(read)?;
        let state = &mut self.state;
        let mut cards = if std::mem::replace(&mut state.pauses, pauses) == state.pauses {
            Vec::new()
        } else {
            std::mem::take(&mut state.parked)
        };
        for (card, purpose) in arrived.into_iter().take_while(|(card, _)| !card.state.is_pending()) {
            state.last = card.id;
            cards.extend((purpose == self.purpose).then_some(card));
        }
        cards.sort_by_key(|card| (card.triggered_at.unwrap_or(card.arrived_at()), card.id));
        for card in cards {
            let tries = card.sent.as_ref().map_or(0, |sent| sent.tries);
            schedule.add(Ticket { id: card.id, subject: card.subject(), shop: card.shop.unwrap_or_default(), tries });
        }
        Ok(match is_stopping.then(|| state.stopping_since.get_or_insert_with(Instant::now)) {
            None => Flow::Endless,
            Some(since) if since.elapsed() < GRACE && schedule.has_untried() => Flow::UntilDone,
            Some(_) => Flow::Stop,
        })
    }

    fn record(&mut self, answered: &[Answered], starting: &[DeliveryId], at: Timestamp) -> Result<Vec<Option<Parcel>>> {
        self.persist(|own| own.write(answered, starting, at))
    }
}

impl Workbench {
    pub fn forwarding(&self) -> Result<Forwarding> {
        let store = self.store()?;
        Ok(Forwarding { backlogs: store.backlogs()?, pauses: store.pauses()? })
    }

    /// Holds back or lets go a shop's or a topic's receipts, in whichever process forwards them. Receipt goes on.
    pub fn pause_forwarding(&self, mut pause: Pause, paused: bool) -> Result<Forwarding> {
        pause.name = required(&pause.name, &format!("The {}", pause.field))?;
        pause.name = match pause.field {
            PauseField::Shop => shop_domain(&pause.name)?,
            _ if pause.name.contains(['/', '*']) && pause.name.matches('*').count() < 2 => {
                pause.name.to_ascii_lowercase()
            }
            _ => return Err(Error::new(Code::BadInput, "Write a topic as orders/paid, or with one * as orders/*.")),
        };
        self.store()?.write(|writer| match writer.set_paused(&pause, paused)? {
            true => log(
                writer,
                if paused { "forward.pause" } else { "forward.resume" },
                format!("{} {}", pause.field, pause.name),
                None,
            ),
            false if paused => Ok(()),
            false => Err(Error::new(Code::Refused, format!("The {} {} is not paused.", pause.field, pause.name))),
        })?;
        self.forwarding()
    }

    /// Makes dead letters of the receipts that still wait to be forwarded, and gives their number.
    pub fn abandon_forwarding(&self, reason: &str) -> Result<u64> {
        let reason = required(reason, "The reason")?;
        let busy = || Error::new(Code::Refused, "A listener is forwarding.").then("Stop it first.");
        let _forwarding = self.try_lock(FORWARD_LOCK)?.ok_or_else(busy)?;
        self.catch_up_unless_importing()?;
        let (store, mut abandoned) = (self.store()?, 0);
        for Backlog { target, waiting, .. } in store.backlogs()? {
            store.write(|writer| log(writer, "forward.abandon", format!("{waiting} for {target}"), Some(&reason)))?;
            let note = format!("never reached {target}: {reason}");
            while let page @ [_, ..] = &mut store.outbox(&target, 0, LOADED_AT_ONCE)?[..] {
                abandoned += page.len() as u64;
                store.write(|writer| {
                    page.iter_mut().try_for_each(|(card, purpose)| -> Result<()> {
                        writer.take_from_outbox(card.id)?;
                        if *purpose != Purpose::Forward || writer.is_acknowledged(&target, card)? {
                            return Ok(writer.add_event(card, now(), Some(&note))?);
                        }
                        card.sent.get_or_insert_with(|| hookproof_core::attempt::Sent::never("never forwarded"));
                        send::card::fail(writer, card, FailureClass::Unavailable, State::DeadLetter, &note)
                    })
                })?;
            }
        }
        Ok(abandoned)
    }
}
