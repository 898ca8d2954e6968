//! The one sender. Forwarding and batches differ only in their [`Journal`]: where deliveries come from, and where each
//! attempt is written down before it is made.

pub(crate) mod card;

use std::{
    collections::HashMap,
    sync::mpsc,
    time::{Duration, Instant},
};

use hookproof_core::{
    DeliveryId,
    attempt::Answer,
    schedule::{Pace, Schedule, Sequel},
    time::Timestamp,
};
use hookproof_formats::parcel::{Packing, Parcel};
use hookproof_wire::{Courier, Target};

use crate::{Code, Error, Result, bench::now};

/// How often a journal is asked for news.
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flow {
    /// Send, and end when nothing is left that can be.
    UntilDone,
    /// Send, and wait for more.
    Endless,
    /// Start nothing for now.
    Hold,
    /// End once the attempts under way are answered.
    Stop,
}

pub(crate) struct Answered {
    pub id: DeliveryId,
    /// When its attempt began.
    pub at: Timestamp,
    pub answer: Answer,
    pub sequel: Sequel,
}

pub(crate) trait Journal {
    fn poll(&mut self, schedule: &mut Schedule) -> Result<Flow>;

    /// Durably writes these answers, and that these attempts begin `at`. Gives a parcel for each attempt, but for
    /// those that must not be made after all.
    fn record(&mut self, answered: &[Answered], starting: &[DeliveryId], at: Timestamp) -> Result<Vec<Option<Parcel>>>;
}

pub(crate) fn check_pace(pace: &Pace) -> Result<()> {
    pace.flaw().map_or(Ok(()), |flaw| Err(Error::new(Code::BadInput, flaw)))
}

pub(crate) fn courier(target: &Target, packing: Packing, pace: &Pace) -> Result<Courier> {
    check_pace(pace)?;
    Ok(Courier::open(target, packing, Duration::from_secs_f64(pace.timeout))?)
}

/// The target's name, if it is on this computer or a person has consented.
pub(crate) fn consented(target: &Target, allow_remote: bool) -> Result<String> {
    let name = target.name()?;
    if target.is_loopback() || allow_remote {
        return Ok(name);
    }
    Err(Error::new(Code::Refused, format!("{name} is not on this computer."))
        .then("To send there all the same, allow a remote target (--allow-remote)."))
}

pub(crate) fn run(courier: &Courier, schedule: &mut Schedule, journal: &mut dyn Journal) -> Result<()> {
    let (began, (answers, inbox)) = (Instant::now(), mpsc::channel());
    let clock = || began.elapsed().as_nanos() as i64;
    let (mut under_way, mut answered) = (HashMap::new(), Vec::new());
    loop {
        let flow = journal.poll(schedule)?;
        let goes = matches!(flow, Flow::UntilDone | Flow::Endless);
        let starting: Vec<_> =
            std::iter::from_fn(|| schedule.start(clock())).take(if goes { usize::MAX } else { 0 }).collect();
        if !answered.is_empty() || !starting.is_empty() {
            let at = now();
            let parcels = journal.record(&std::mem::take(&mut answered), &starting, at)?;
            for (id, parcel) in starting.into_iter().zip(parcels) {
                let Some(parcel) = parcel else {
                    schedule.withdraw(id, clock());
                    continue;
                };
                under_way.insert(id, at);
                let answers = answers.clone();
                courier.dispatch(parcel, move |answer| _ = answers.send((id, answer)));
            }
        }
        let wakes_at = schedule.wakes_at();
        if schedule.in_flight() == 0 && (flow == Flow::Stop || (flow != Flow::Endless && wakes_at.is_none() && goes)) {
            return Ok(());
        }
        let wait =
            wakes_at.filter(|_| goes).map_or(TICK, |at| Duration::from_nanos((at - clock()).max(0) as u64).min(TICK));
        for (id, answer) in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter()) {
            let sequel = schedule.settle(id, &answer, clock(), fastrand::f64());
            answered.push(Answered { id, at: under_way.remove(&id).unwrap_or_default(), answer, sequel });
        }
    }
}
