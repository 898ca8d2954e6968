//! One delivery's state card in full, and its signature computed afresh.

use hookproof_core::{
    DeliveryId,
    advice::Advice,
    attempt::{Purpose, SendAttempt},
    capture::Layer,
    card::Card,
    envelope::Envelope,
    explain::{self, Explained, Step},
    findings::{Finding, Flag},
    headers::Header,
    inspect::inspect,
    signature::KeyStatus,
    state::State,
    time::Timestamp,
};
use hookproof_store::{Origin, Store};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Result, Workbench,
    bench::{find_capture, find_card},
    context::Context,
    held::{Baseline, Held},
    list::present,
    replay::advice,
};

const COPIES_LISTED: usize = 200;

/// Each step's verdict as one sentence.
#[derive(Debug, Serialize, TS)]
pub struct Sentences {
    pub signature: String,
    pub dedup: String,
    pub version: String,
}

/// A place on the main path. One without a time was not reached.
#[derive(Debug, Serialize, TS)]
pub struct Stage {
    pub state: State,
    pub at: Option<Timestamp>,
    pub reason: String,
}

/// The deliveries that share a shop, topic and webhook id.
#[derive(Debug, Serialize, TS)]
pub struct Copies {
    pub count: usize,
    pub first_seen: Timestamp,
    pub last_retry: Option<Timestamp>,
    /// The first two hundred.
    pub cards: Vec<Explained>,
}

#[derive(Debug, Serialize, TS)]
pub struct AttemptLine {
    #[serde(flatten)]
    pub attempt: SendAttempt,
    /// Where the app's answer is at odds with Hookproof's verdict.
    pub disagreement: Option<&'static str>,
}

impl AttemptLine {
    pub(crate) fn new(attempt: SendAttempt, card: &Card) -> Self {
        let answer = attempt.answer.as_ref().filter(|_| attempt.purpose != Purpose::ByHand);
        Self { disagreement: answer.and_then(|answer| answer.disagreement(card.signature.verdict)), attempt }
    }
}

#[derive(Debug, Serialize, TS)]
pub struct Note {
    pub at: Timestamp,
    pub by: String,
    pub text: String,
}

#[derive(Debug, Serialize, TS)]
pub struct CardDetail {
    #[serde(flatten)]
    pub card: Explained,
    pub sentences: Sentences,
    pub strip: Vec<Stage>,
    pub findings: Vec<Finding>,
    /// The deliveries of the same event under other webhook ids.
    pub twins: Vec<DeliveryId>,
    pub copies: Option<Copies>,
    /// What the ledger held when this one was judged.
    pub held: Option<Baseline>,
    /// Its personal values are being shown.
    pub revealed: bool,
    /// The stored bytes no longer match their digest, so headers and body cannot be shown.
    pub damaged: bool,
    pub url: Option<String>,
    pub api_version: Option<String>,
    pub headers: Vec<Header>,
    pub envelope: Vec<Layer>,
    pub origin: Option<Origin>,
    /// The damaged capture that the signature lab rebuilt it from, or the delivery that was rebuilt from it.
    pub recovered_from: Option<DeliveryId>,
    pub recovered_as: Option<DeliveryId>,
    pub history: Vec<Step>,
    /// For a dead letter.
    pub advice: Option<Advice>,
    pub all_attempts: Option<u32>,
    /// Hookproof's own attempts to send it, oldest first.
    pub sends: Vec<AttemptLine>,
    pub notes: Vec<Note>,
    /// The approved batch that holds it.
    pub batch: Option<i64>,
}

#[derive(Debug, Serialize, TS)]
pub struct KeyTrial {
    pub label: String,
    pub status: KeyStatus,
    /// A valid signature for this body; absent when the secret cannot be read.
    pub computed: Option<String>,
    pub matches: bool,
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct Recomputed {
    pub header: Option<String>,
    /// Each key that covers the shop, a matching one first.
    pub keys: Vec<KeyTrial>,
}

fn history(store: &Store, card: &Card, origin: Option<&Origin>) -> Result<(Vec<Step>, Vec<Note>)> {
    let mut notes = Vec::new();
    let reason = origin.map_or("by the listener".into(), |origin| match origin.line {
        0 => origin.file.clone(),
        line => format!("{}, line {line}", origin.file),
    });
    let mut steps = vec![Step { at: card.arrived_at(), state: State::Received, reason }];
    for event in store.history(card)? {
        let before = steps.last().map_or(State::Received, |step| step.state);
        match (event.note, event.author) {
            (Some(text), Some(by)) => notes.push(Note { at: event.at, by, text }),
            (Some(reason), None) => steps.push(Step { at: event.at, state: event.card.state, reason }),
            (None, _) => steps.extend(explain::steps(before, &event.card, event.at)),
        }
    }
    Ok((steps, notes))
}

fn strip(card: &Explained, history: &[Step]) -> Vec<Stage> {
    let stage = |state, otherwise: &str| match history.iter().rfind(|step| step.state == state) {
        Some(step) => Stage { state, at: Some(step.at), reason: step.reason.clone() },
        None => Stage { state, at: None, reason: otherwise.into() },
    };
    let (now, unreached) = (card.card.state, if card.card.state.is_pending() { "not yet" } else { "not reached" });
    let mut strip = vec![
        stage(State::Received, ""),
        stage(State::Verified, unreached),
        stage(State::Queued, unreached),
        stage(State::Processed, unreached),
        stage(State::Replayed, "never"),
    ];
    // A card off the main path stands in place of the first stage that it did not reach.
    if strip.iter().all(|stage| stage.state != now)
        && let Some(missed) = strip.iter_mut().find(|stage| stage.at.is_none())
    {
        let since = history.iter().rev().take_while(|step| step.state == now).last();
        *missed = Stage { state: now, at: since.map(|step| step.at), reason: card.reason.clone() };
    }
    strip
}

fn copies(store: &Store, card: &Card) -> Result<Option<Copies>> {
    if card.state == State::Isolated || card.state.is_pending() {
        return Ok(None);
    }
    let all = store.copies(card.dedup.original.unwrap_or(card.id))?;
    Ok(Some(Copies {
        count: all.len(),
        first_seen: all.first().unwrap_or(card).arrived_at(),
        last_retry: all.iter().skip(1).next_back().map(Card::arrived_at),
        cards: all.into_iter().take(COPIES_LISTED).map(Explained::from).collect(),
    }))
}

impl Workbench {
    pub fn card(&self, id: DeliveryId) -> Result<CardDetail> {
        let store = self.store()?;
        let mut card = present(&store, find_card(&store, id)?)?;
        let capture = store.capture(&card.card)?;
        let (damaged, mut capture) = (capture.is_none() && card.card.removal.is_none(), capture.unwrap_or_default());
        let envelope = Envelope::read(&capture.headers);
        let earlier = Some(&card.card.signature);
        let context = Context::keyless(&store)?;
        let mut findings = inspect(&capture, &context.keyring, &context.rules, card.card.archived_at, earlier).findings;
        let twins = store.twins(&card.card)?;
        if !twins.is_empty() {
            let text = "The same event also came under another webhook id: this topic has a double subscription.";
            findings.push(Finding { flag: Flag::DoubleSubscription, text: text.into() });
        }
        let held = card.card.version.against.map(|id| Held::find(&store, id)).transpose()?;
        let (revealed, body) = (self.is_revealed(id), capture.body.as_deref().unwrap_or_default());
        if revealed {
            card.card.error = capture.error.take();
        } else {
            capture
                .envelope
                .iter_mut()
                .flat_map(|layer| &mut layer.fields)
                .for_each(|(_, text)| *text = context.veil.text(text, body));
        }
        let origin = store.origin(id)?;
        let (mut history, mut notes) = history(&store, &card.card, origin.as_ref())?;
        let typed = notes
            .iter_mut()
            .map(|note| &mut note.text)
            .chain(history.iter_mut().filter(|step| step.state == State::Resolved).map(|step| &mut step.reason));
        typed.filter(|_| !revealed).for_each(|text| *text = context.veil.text(text, body));
        Ok(CardDetail {
            sentences: Sentences {
                signature: explain::signature(&card.card, envelope.content_length),
                dedup: explain::dedup(&card.card).into(),
                version: explain::version(&card.card, held.as_ref().and_then(Held::candidate)),
            },
            strip: strip(&card, &history),
            copies: copies(&store, &card.card)?,
            api_version: envelope.api_version.map(String::from),
            url: capture.url,
            headers: capture.headers,
            envelope: capture.envelope,
            recovered_from: store.recovered_from(id)?,
            recovered_as: store.recovered_as(id)?,
            advice: advice(&store, &context, &card.card)?,
            all_attempts: card.card.all_attempts(),
            sends: store.attempts(id)?.into_iter().map(|attempt| AttemptLine::new(attempt, &card.card)).collect(),
            batch: store.reservation(id)?.and_then(|holder| holder.batch),
            notes,
            card,
            findings,
            twins,
            held: held.as_ref().map(Held::baseline),
            revealed,
            damaged,
            origin,
            history,
        })
    }

    /// Computes the HMAC of the stored bytes with each key that covers the shop. It changes no verdict.
    pub fn recompute(&self, id: DeliveryId) -> Result<Recomputed> {
        let store = self.store()?;
        let card = find_card(&store, id)?;
        let (capture, context) = (find_capture(&store, &card)?, self.fresh_context(&store)?);
        let header = Envelope::read(&capture.headers).signatures.first().copied();
        let readable = context.keyring.0.iter().map(|(key, signer)| (key, Ok(signer)));
        let covering = readable
            .chain(context.unreadable.iter().map(|(key, why)| (key, Err(why))))
            .filter(|(key, _)| card.shop.as_ref().is_some_and(|shop| key.covers(shop)));
        let mut keys: Vec<_> = covering
            .map(|(key, signer)| {
                let signing = signer.ok().zip(capture.body.as_deref());
                KeyTrial {
                    label: key.label.clone(),
                    status: key.status,
                    computed: signing.map(|(signer, body)| signer.sign(body)),
                    matches: signing.zip(header).is_some_and(|((signer, body), header)| signer.signed(body, header)),
                    problem: signer.err().cloned(),
                }
            })
            .collect();
        keys.sort_by_key(|trial| (!trial.matches, trial.status, trial.computed.is_none()));
        Ok(Recomputed { header: header.map(String::from), keys })
    }
}
