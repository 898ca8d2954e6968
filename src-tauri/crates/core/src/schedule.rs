//! Which delivery to send next, and when: paced, fair between shops, and one at a time for each object.
//!
//! Times are nanoseconds on any clock that does not go back.

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    DeliveryId,
    attempt::Answer,
    failure::FailureClass,
    time::{HOUR, SECOND},
};

const FIRST_BACKOFF: i64 = SECOND / 2;
const LONGEST_BACKOFF: i64 = 30 * SECOND;
/// A target that asks for a longer wait is not tried again.
const LONGEST_RETRY_AFTER: i64 = HOUR;
/// Over all shops, which keeps within the usual limit on open files.
const MOST_IN_FLIGHT: usize = 256;
/// A start that comes late by no more than this does not slow the pace.
const SLACK: i64 = SECOND / 50;
/// How many deliveries a batch tries before the target has acknowledged any.
pub const TRIAL: u32 = 5;
/// A shop for which this many of a batch's deliveries fail in a row gets no new ones until one gets through.
pub const FAILURES_IN_A_ROW: u32 = 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
pub struct Pace {
    /// Attempts a second, over all shops.
    pub rate: Option<f64>,
    /// Attempts under way at once, for each shop.
    pub per_shop: u32,
    /// Attempts for each delivery.
    pub tries: u32,
    /// Seconds to wait for an answer.
    pub timeout: f64,
}

impl Pace {
    pub const BATCH: Self = Self { rate: Some(10.0), per_shop: 2, tries: 5, timeout: 10.0 };
    pub const FORWARD: Self = Self { rate: None, per_shop: 4, tries: 8, timeout: 10.0 };

    pub fn flaw(&self) -> Option<&'static str> {
        let flaws = [
            (self.rate.is_some_and(|rate| !(0.001..=1e6).contains(&rate)), "The rate must be from 0.001 to 1,000,000."),
            (!(1..=64).contains(&self.per_shop), "The number at once for each shop must be from 1 to 64."),
            (!(1..=100).contains(&self.tries), "The number of tries must be from 1 to 100."),
            (!(0.01..=600.0).contains(&self.timeout), "The timeout must be from 0.01 to 600 seconds."),
        ];
        flaws.into_iter().find_map(|(found, flaw)| found.then_some(flaw))
    }
}

#[derive(Clone, Debug)]
pub struct Ticket {
    pub id: DeliveryId,
    pub shop: String,
    /// Deliveries of one shop that share this go one at a time, in the order that they were added.
    pub subject: String,
    /// The attempts that it has had.
    pub tries: u32,
}

/// What follows an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequel {
    Done,
    Again,
    GaveUp,
}

/// A delivery's place among those added, and its number.
type Place = (u64, DeliveryId);

#[derive(Default)]
struct Lane {
    /// The first in line of each subject, not yet tried.
    ready: BTreeSet<Place>,
    /// Those that wait to be tried again, by when.
    due: BTreeSet<(i64, DeliveryId)>,
    /// The rest of the line of each subject that has one.
    behind: HashMap<String, VecDeque<Place>>,
    in_flight: u32,
    failures_in_a_row: u32,
    quiet_until: i64,
    is_in_turn: bool,
}

pub struct Schedule {
    pace: Pace,
    /// For a batch: how many may be started at all. Without it there is no trial, and no shop is ever stopped.
    quota: Option<u32>,
    tickets: HashMap<DeliveryId, Ticket>,
    lanes: HashMap<String, Lane>,
    turns: VecDeque<String>,
    added: u64,
    started: u32,
    in_flight: usize,
    any_acknowledged: bool,
    next_start: i64,
}

impl Schedule {
    /// Keeps going whatever the target does.
    pub fn open_ended(pace: Pace) -> Self {
        let (tickets, lanes, turns) = Default::default();
        let (added, started, in_flight, any_acknowledged, next_start) = Default::default();
        Self { pace, quota: None, tickets, lanes, turns, added, started, in_flight, any_acknowledged, next_start }
    }

    /// Starts with a trial, stops for a shop that keeps failing, and starts at most `quota` deliveries.
    pub fn cautious(pace: Pace, quota: u32) -> Self {
        Self { quota: Some(quota), ..Self::open_ended(pace) }
    }

    pub fn add(&mut self, ticket: Ticket) {
        self.added += 1;
        let (lane, place) = (self.lanes.entry(ticket.shop.clone()).or_default(), (self.added, ticket.id));
        if let Some(line) = lane.behind.get_mut(&ticket.subject) {
            line.push_back(place);
        } else {
            lane.behind.insert(ticket.subject.clone(), VecDeque::new());
            lane.ready.insert(place);
        }
        if !std::mem::replace(&mut lane.is_in_turn, true) {
            self.turns.push_back(ticket.shop.clone());
        }
        self.tickets.insert(ticket.id, ticket);
    }

    fn may_start_new(&self, lane: &Lane) -> bool {
        let within = |quota: u32| self.started < if self.any_acknowledged { quota } else { quota.min(TRIAL) };
        !lane.ready.is_empty()
            && self.quota.is_none_or(|quota| within(quota) && lane.failures_in_a_row < FAILURES_IN_A_ROW)
    }

    /// When a shop can next start an attempt, unless that depends on an answer.
    fn opens_at(&self, lane: &Lane) -> Option<i64> {
        let first = if self.may_start_new(lane) { 0 } else { lane.due.first()?.0 };
        (lane.in_flight < self.pace.per_shop).then(|| first.max(lane.quiet_until))
    }

    /// When [`Self::start`] will next give a delivery, if no answer comes first.
    pub fn wakes_at(&self) -> Option<i64> {
        let first = self.turns.iter().filter_map(|shop| self.opens_at(&self.lanes[shop])).min()?;
        (self.in_flight < MOST_IN_FLIGHT).then(|| first.max(self.next_start))
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    pub fn has_untried(&self) -> bool {
        self.turns.iter().any(|shop| {
            !self.lanes[shop].ready.is_empty() || self.lanes[shop].behind.values().any(|line| !line.is_empty())
        })
    }

    pub fn has_failed_its_trial(&self) -> bool {
        self.started >= TRIAL && !self.any_acknowledged
    }

    /// The shops that get no new deliveries, and have some left.
    pub fn stopped_shops(&self) -> BTreeSet<&str> {
        let is_stopped = |lane: &Lane| lane.failures_in_a_row >= FAILURES_IN_A_ROW && !lane.ready.is_empty();
        self.lanes.iter().filter(|(_, lane)| is_stopped(lane)).map(|(shop, _)| shop.as_str()).collect()
    }

    /// The delivery whose turn it is, which then counts as under way.
    pub fn start(&mut self, now: i64) -> Option<DeliveryId> {
        if now < self.next_start || self.in_flight >= MOST_IN_FLIGHT {
            return None;
        }
        let turn = self.turns.iter().position(|shop| self.opens_at(&self.lanes[shop]).is_some_and(|at| at <= now))?;
        let lane = self.lanes.get_mut(&self.turns[turn])?;
        self.turns.rotate_left(turn + 1);
        let id = if lane.due.first().is_some_and(|(at, _)| *at <= now) {
            lane.due.pop_first()?.1
        } else {
            self.started = self.started.saturating_add(1);
            lane.ready.pop_first()?.1
        };
        lane.in_flight += 1;
        self.in_flight += 1;
        let interval = self.pace.rate.map_or(0, |rate| (SECOND as f64 / rate) as i64);
        self.next_start = self.next_start.max(now - SLACK) + interval;
        Some(id)
    }

    /// Takes back a delivery that was started and then not sent after all. It uses up neither pace nor quota.
    pub fn withdraw(&mut self, id: DeliveryId, now: i64) -> Option<Ticket> {
        let ticket = self.finish(id)?;
        self.started = self.started.saturating_sub(u32::from(ticket.tries == 0));
        self.next_start = self.next_start.min(now);
        Some(ticket)
    }

    /// Takes in the answer to a delivery that is under way. `jitter` is a random number from 0 to 1.
    pub fn settle(&mut self, id: DeliveryId, answer: &Answer, now: i64, jitter: f64) -> Sequel {
        let Some((ticket, lane)) = self.tickets.get_mut(&id).and_then(|ticket| {
            let lane = self.lanes.get_mut(&ticket.shop)?;
            Some((ticket, lane))
        }) else {
            return Sequel::GaveUp;
        };
        ticket.tries += 1;
        if answer.class.is_none() {
            (lane.failures_in_a_row, self.any_acknowledged) = (0, true);
            self.finish(id);
            return Sequel::Done;
        }
        lane.failures_in_a_row += u32::from(ticket.tries == 1);
        let backoff = (FIRST_BACKOFF << (ticket.tries - 1).min(16)).min(LONGEST_BACKOFF) as f64 * (1.0 + jitter) / 2.0;
        let wait = answer.retry_after.unwrap_or(0).max(backoff as i64);
        if wait > LONGEST_RETRY_AFTER && self.quota.is_some() {
            lane.failures_in_a_row = FAILURES_IN_A_ROW;
        } else if answer.class == Some(FailureClass::RateLimited) {
            lane.quiet_until = lane.quiet_until.max(now + wait.min(LONGEST_RETRY_AFTER));
        }
        if !answer.is_worth_retrying() || ticket.tries >= self.pace.tries || wait > LONGEST_RETRY_AFTER {
            self.finish(id);
            return Sequel::GaveUp;
        }
        lane.due.insert((now + wait, id));
        lane.in_flight -= 1;
        self.in_flight -= 1;
        Sequel::Again
    }

    /// Lets the next of its subject go.
    fn finish(&mut self, id: DeliveryId) -> Option<Ticket> {
        let ticket = self.tickets.remove(&id)?;
        let lane = self.lanes.get_mut(&ticket.shop)?;
        lane.in_flight -= 1;
        self.in_flight -= 1;
        match lane.behind.get_mut(&ticket.subject)?.pop_front() {
            Some(next) => _ = lane.ready.insert(next),
            None => _ = lane.behind.remove(&ticket.subject),
        }
        if lane.behind.is_empty() {
            lane.is_in_turn = false;
            self.turns.retain(|shop| *shop != ticket.shop);
        }
        Some(ticket)
    }
}
