//! The checks that need the app's state. Each first sees that the state can show what it looks for, or is skipped.

use std::{
    collections::BTreeSet,
    thread::sleep,
    time::{Duration, Instant},
};

use hookproof_core::{
    capture::Capture,
    diff::{Change, by_value},
    drill::{
        Check,
        payloads::{PRIVACY, Specimen},
        state::{Footprint, Leaves, Oddity},
    },
    envelope::shop_handle,
    json::Json,
    rules::{Kind, Rules},
};
use hookproof_wire::http::Manner;

use super::{
    CheckStatus, Drill, Exchange, Request,
    replies::{is_taken, told},
};
use crate::{Result, handler::is_under};

const CHECKS: [Check; 9] = [
    Check::ForgeryInert,
    Check::Duplicate,
    Check::Simultaneous,
    Check::ForgedId,
    Check::SecondShop,
    Check::OutOfOrder,
    Check::Offsets,
    Check::Deleted,
    Check::LargeIds,
];
const SHORTEST_SETTLING: Duration = Duration::from_millis(30);
/// How long the first delivery has to show in the state.
const FIRST_SIGN: Duration = Duration::from_millis(1500);
/// How long the state has to be still before the app is taken to have finished.
const STILLNESS: Duration = Duration::from_millis(350);
const AT_ONCE: usize = 8;
const CHANGES_SHOWN: usize = 40;

/// Requests, and what they did to the state.
#[derive(Clone, Default)]
struct Step {
    exchanges: Vec<Exchange>,
    change: Leaves,
    /// The state before and after.
    texts: [String; 2],
}

struct Watcher<'a, 'b> {
    drill: &'a mut Drill<'b>,
    settle: Duration,
    /// The slots that change without any delivery being handled.
    noise: BTreeSet<String>,
    last: String,
}

fn oddly(Oddity { slot, by, usually }: Oddity) -> String {
    format!("{slot} grew by {by}, where {usually} was due")
}

impl Drill<'_> {
    pub(super) fn check_states(&mut self) -> Result<()> {
        let why = match self.app.state()? {
            Some(last) => Watcher { settle: SHORTEST_SETTLING, drill: self, noise: BTreeSet::new(), last }.run()?,
            None => "It needs a way to read the app's state.",
        };
        CHECKS.iter().for_each(|check| self.skip(*check, why));
        Ok(())
    }
}

impl Watcher<'_, '_> {
    fn change(&self, before: &str, after: &str) -> Leaves {
        let shops = self.drill.shops.each_ref().map(|shop| shop_handle(shop).unwrap_or(shop));
        let leaves = |text| Json::parse(text).map(|state| Leaves::of(state, &shops)).unwrap_or_default();
        let mut change = leaves(after).since(&leaves(before), &self.noise);
        change.retain(|path| !self.drill.app.ignore.iter().any(|pattern| is_under(path, pattern)));
        change
    }

    /// Whether the state has changed since the last look.
    fn look(&mut self) -> Result<bool> {
        sleep(self.settle);
        let before = std::mem::replace(&mut self.last, self.drill.app.state()?.unwrap_or_default());
        Ok(!self.change(&before, &self.last).is_empty())
    }

    /// Makes each round's requests at once, the next when those are answered, and then waits for the app.
    fn step(&mut self, rounds: Vec<Vec<Request>>) -> Result<Step> {
        let (before, mut exchanges) = (self.last.clone(), Vec::new());
        for requests in rounds {
            exchanges.extend(self.drill.together(requests, Manner::Usual)?);
            sleep(SHORTEST_SETTLING / 2);
        }
        self.look()?;
        Ok(Step { exchanges, change: self.change(&before, &self.last), texts: [before, self.last.clone()] })
    }

    fn send(&mut self, role: &str, specimen: &Specimen) -> Result<Step> {
        self.step(vec![vec![self.drill.valid(role, specimen)]])
    }

    /// Passes if there is no fault.
    fn judge(&mut self, check: Check, fault: Option<String>, passed: &str, steps: &[&Step]) {
        let status = if fault.is_some() { CheckStatus::Failed } else { CheckStatus::Passed };
        let [before, after] =
            steps.last().map(|step| step.texts.each_ref().map(|text| Json::parse(text))).unwrap_or_default();
        let changes = before.zip(after).into_iter().flat_map(|(before, after)| by_value(before, after));
        let changes: Vec<Change> = changes.take(CHANGES_SHOWN).collect();
        let exchanges = steps.iter().flat_map(|step| step.exchanges.iter().take(3).cloned()).collect();
        self.drill.conclude(check, status, fault.unwrap_or(passed.into()), exchanges, changes);
    }

    /// Learns how long the app takes to act, and what changes by itself. Whether a delivery shows at all.
    fn calibrate(&mut self, topics: &[String]) -> Result<bool> {
        let earlier = self.last.clone();
        self.settle = self.drill.app.settle.unwrap_or(4 * SHORTEST_SETTLING);
        // Work that the earlier checks left may still be going on.
        sleep(STILLNESS);
        for _ in 0..5 {
            if !self.look()? {
                break;
            }
        }
        let was_busy = !self.change(&earlier, &self.last).is_empty();
        let nothing = ("an empty request".to_owned(), Capture { body: Some(b"{}".to_vec()), ..Capture::default() });
        self.noise = self.step(vec![vec![nothing]])?.change.restless_slots();
        self.settle = Duration::from_millis(5);
        let (mut lag, mut spread, mut has_shown) = (Duration::ZERO, Duration::ZERO, false);
        // The last round goes just after a worker has run, and so waits for the whole of its interval. A first round that
        // shows at once may only have met that run by luck, so another follows straight away.
        let (mut is_last, mut prompt_rounds) = (false, 0);
        while prompt_rounds < 2 {
            let began = Instant::now();
            let first = topics.iter().cycle().take(if is_last { AT_ONCE.max(topics.len()) } else { topics.len() });
            let first = first.map(|topic| self.drill.valid("a first delivery", &self.drill.specimen(topic))).collect();
            self.drill.together(first, Manner::Usual)?;
            has_shown |= self.look()?;
            if has_shown && !is_last && prompt_rounds == 0 {
                prompt_rounds += 1;
                continue;
            }
            let (sent, mut late) = (Instant::now(), Vec::new());
            let patience = |has_shown| {
                if has_shown { STILLNESS.max(lag + lag / 2) } else { FIRST_SIGN }
                    .max(self.drill.app.settle.unwrap_or_default())
            };
            let limits = [false, true].map(patience);
            while sent.elapsed()
                < limits[usize::from(has_shown)]
                    .max(late.last().map_or(Duration::ZERO, |last| *last + SHORTEST_SETTLING))
                    .min(2 * limits[0])
                && (is_last || late.is_empty())
            {
                if self.look()? {
                    has_shown = true;
                    late.push(sent.elapsed());
                }
            }
            if is_last || !late.is_empty() {
                // Sending took up the start of the interval.
                let sending = (sent - began).min(4 * SHORTEST_SETTLING);
                let [first, last] = [late.first(), late.last()].map(|at| at.copied().unwrap_or_default());
                (lag, spread) = (lag.max(last + sending), last - first);
            }
            if is_last || !has_shown {
                break;
            }
            (is_last, prompt_rounds) = (!late.is_empty(), prompt_rounds + usize::from(late.is_empty()));
        }
        let least = if was_busy { 2 * SHORTEST_SETTLING } else { SHORTEST_SETTLING };
        self.settle = self.drill.app.settle.unwrap_or(least + lag + spread / 2);
        Ok(has_shown)
    }

    /// Where fewer than `objects` new ones show, unless an ordinary delivery no longer shows there either.
    fn shortfall(&mut self, topic: &str, footprint: &Footprint, step: &Step, objects: i64) -> Result<Option<Oddity>> {
        let mut footprint = footprint.clone();
        if footprint.shortfall(&step.change, objects).is_some() {
            footprint.narrow(&self.send("an ordinary delivery", &self.drill.specimen(topic))?.change);
        }
        Ok(footprint.shortfall(&step.change, objects))
    }

    /// Gives why the checks that it has not judged are skipped.
    fn run(mut self) -> Result<&'static str> {
        let rules = Rules::shipped();
        let handled = self.drill.handled.iter().filter(|topic| !PRIVACY.contains(&topic.as_str()));
        let (deletes, topics): (Vec<_>, Vec<_>) =
            handled.cloned().partition(|topic| rules.exact(topic).is_some_and(|found| found.rule.kind == Kind::Delete));
        if topics.is_empty() || !self.calibrate(&topics)? {
            return Ok("A valid delivery changed nothing in the state, so the state cannot show this.");
        }
        let (wrong, unsigned) = self.drill.forgeries();
        let forged = self.step(vec![[wrong, unsigned].concat()])?;
        let fault =
            forged.change.slots().first().map(|slot| format!("Forgeries changed {}.", slot.trim_start_matches('.')));
        self.judge(Check::ForgeryInert, fault, "The state stayed as it was.", &[&forged]);

        let mut footprints = Vec::new();
        for topic in &topics {
            let [first, second] = [(); 2].map(|()| self.drill.specimen(topic));
            if let Some(footprint) =
                Footprint::of(&self.send("a delivery", &first)?.change, &self.send("another", &second)?.change)
            {
                self.check_duplicates(topic, &footprint)?;
                footprints.push((topic, footprint));
            }
        }
        let Some((topic, footprint)) = footprints.first() else {
            return Ok(
                "Two like deliveries left no like trace in the state. If the app acts late, give it longer to settle.",
            );
        };
        if footprints.iter().all(|(_, other)| other.is_like(footprint)) {
            self.doubt_duplicates(topic, footprint)?;
        }
        self.check_keys(topic, footprint)?;
        let object = |topic: &String| rules.exact(topic).and_then(|found| found.rule.object.clone());
        let akin = |all: &[String], ending: &str| {
            all.iter().find(|other| object(other) == object(topic) && other.contains(ending)).cloned()
        };
        let update = akin(&topics, "/update").unwrap_or((*topic).clone());
        self.check_order(topic, &update, footprint)?;
        match akin(&deletes, "/") {
            Some(delete) => self.check_delete(topic, &update, &delete, footprint)?,
            None => self.drill.skip(Check::Deleted, "No delete topic was among those that the app took."),
        }
        Ok("The state cannot show this.")
    }

    fn check_duplicates(&mut self, topic: &str, footprint: &Footprint) -> Result<()> {
        let request = self.drill.valid(&format!("{topic}, sent twice"), &self.drill.specimen(topic));
        let twice = self.step(vec![vec![request.clone()], vec![request]])?;
        let fault =
            footprint.excess(&twice.change).map(|odd| format!("A second copy of {topic} acted again: {}.", oddly(odd)));
        let has_failed = fault.is_some();
        self.judge(Check::Duplicate, fault, "The second copy added nothing.", &[&twice]);
        // A race is not lost every time, so an app that is quick gets a second one.
        for _ in 0..if has_failed { 0 } else { 1 + usize::from(self.settle < 4 * SHORTEST_SETTLING) } {
            let request =
                self.drill.valid(&format!("{topic}, sent {AT_ONCE} times at once"), &self.drill.specimen(topic));
            let burst = self.step(vec![vec![request; AT_ONCE], Vec::new()])?;
            let fault = footprint
                .excess(&burst.change)
                .map(|odd| format!("{AT_ONCE} copies of {topic} at once acted more than once: {}.", oddly(odd)));
            self.judge(Check::Simultaneous, fault, "Eight copies at once acted once.", &[&burst]);
        }
        if has_failed {
            self.drill
                .results
                .retain(|check, found| *check != Check::Simultaneous || found.status == CheckStatus::Failed);
            self.drill.skip(Check::Simultaneous, "Even copies that come one after the other act twice.");
        }
        Ok(())
    }

    /// A state that shows only objects looks the same however often the app acts, so a pass there proves nothing.
    fn doubt_duplicates(&mut self, topic: &str, footprint: &Footprint) -> Result<()> {
        let first = self.drill.valid("a delivery", &self.drill.specimen(topic));
        let mut again = first.clone();
        again.1.renew_ids(&uuid::Uuid::new_v4().to_string());
        if footprint.excess(&self.step(vec![vec![first], vec![again]])?.change).is_none() {
            for check in [Check::Duplicate, Check::Simultaneous] {
                self.drill.results.retain(|own, found| *own != check || found.status == CheckStatus::Failed);
                self.drill.skip(
                    check,
                    "The state shows objects and no effects, so it would look the same if the app acted twice.",
                );
            }
        }
        Ok(())
    }

    /// What the app tells deliveries and objects apart by.
    fn check_keys(&mut self, topic: &str, footprint: &Footprint) -> Result<()> {
        let real = self.drill.specimen(topic);
        let after_forgery = self.step(vec![
            vec![self.drill.forged(&real)],
            vec![self.drill.valid("the real delivery, with the same id", &real)],
        ])?;
        let fault = self
            .shortfall(topic, footprint, &after_forgery, 1)?
            .map(|odd| format!("The real delivery was dropped: {}.", oddly(odd)));
        self.judge(Check::ForgedId, fault, "The real delivery was handled after its forgery.", &[&after_forgery]);

        let in_second = |specimen: Specimen| Specimen { shop: self.drill.shops[1].clone(), ..specimen };
        let (own, first) = (in_second(self.drill.specimen(topic)), self.drill.specimen(topic));
        let second = in_second(first.clone());
        let alone = self.send("a delivery for the second shop", &own)?;
        if self.shortfall(topic, footprint, &alone, 1)?.is_some() {
            let why = format!(
                "The app does not handle {} ({}). Choose two shops that it knows.",
                own.shop,
                told(&alone.exchanges[0])
            );
            self.drill.skip(Check::SecondShop, &why);
        } else {
            let both = self.step(vec![
                vec![self.drill.valid("one shop's delivery", &first)],
                vec![self.drill.valid("the same ids in a second shop", &second)],
            ])?;
            let fault = self
                .shortfall(topic, footprint, &both, 2)?
                .map(|odd| format!("The two shops' deliveries ended as one: {}.", oddly(odd)));
            self.judge(Check::SecondShop, fault, "Each shop has its own.", &[&both]);
        }

        // A float holds only every 256th whole number here, so all of these round to one.
        let base = (1 << 60) + (fastrand::u64(..1 << 40) << 10);
        let neighbours = [1, 2].map(|offset| Specimen { id: base + offset, ..self.drill.specimen(topic) });
        let pair =
            self.step(neighbours.iter().map(|one| vec![self.drill.valid(&format!("id {}", one.id), one)]).collect())?;
        let fault = match pair.exchanges.iter().find(|one| !is_taken(one)) {
            Some(refused)
                if self
                    .drill
                    .results
                    .get(&Check::RawBytes)
                    .is_some_and(|found| found.status == CheckStatus::Failed) =>
            {
                self.drill.skip(Check::LargeIds, &format!("The signature check is in the way: {}.", told(refused)));
                return Ok(());
            }
            Some(refused) => Some(told(refused) + "."),
            None if after_forgery.change.names(real.id) && !neighbours.iter().all(|one| pair.change.names(one.id)) => {
                Some(format!("The state shows other ids, but not {} and {}.", neighbours[0].id, neighbours[1].id))
            }
            None => self
                .shortfall(topic, footprint, &pair, 2)?
                .map(|odd| format!("Two ids that differ in their last digit ended as one: {}.", oddly(odd))),
        };
        self.judge(Check::LargeIds, fault, "They are two objects.", &[&pair]);
        Ok(())
    }

    /// Makes an object, and sends two of its later versions, each with its UTC offset. Gives those two steps, and the
    /// object's slots in which the second replaced the first.
    fn race(
        &mut self,
        (create, update): (&str, &str),
        footprint: &Footprint,
        versions: [(u8, i32); 2],
    ) -> Result<([Step; 2], BTreeSet<String>)> {
        let made = Specimen { offset: versions[0].1, ..self.drill.specimen(create) };
        let [first, second] =
            versions.map(|(version, offset)| Specimen { topic: update.into(), version, offset, ..made.clone() });
        let role = |own: &Specimen, other: &Specimen| {
            if own.version > other.version { "the newer version" } else { "the older version" }
        };
        let opening = [("the object", &made), (role(&first, &second), &first)]
            .map(|(role, one)| vec![self.drill.valid(role, one)]);
        let steps = [self.step(opening.into())?, self.send(role(&second, &first), &second)?];
        let replaced = footprint.own(steps[1].change.overwritten(&first.body(), &second.body()));
        Ok((steps, replaced))
    }

    fn check_order(&mut self, create: &str, update: &str, footprint: &Footprint) -> Result<()> {
        let (_, current) = self.race((create, update), footprint, [(1, 0), (2, 0)])?;
        if current.is_empty() {
            let why = format!(
                "A newer {update} replaced nothing of an older one in the state, so the state cannot show this."
            );
            [Check::OutOfOrder, Check::Offsets].into_iter().for_each(|check| self.drill.skip(check, &why));
            return Ok(());
        }
        let overwrote = |replaced: &BTreeSet<String>| {
            (replaced & &current)
                .first()
                .map(|slot| format!("The older version overwrote {}.", slot.trim_start_matches('.')))
        };
        let ([newer, older], replaced) = self.race((create, update), footprint, [(2, 0), (1, 0)])?;
        self.judge(Check::OutOfOrder, overwrote(&replaced), "The newer version stayed.", &[&newer, &older]);
        if overwrote(&replaced).is_some() {
            self.drill.skip(Check::Offsets, "An older version wins even within one offset.");
            return Ok(());
        }
        let ([newer, older], replaced) = self.race((create, update), footprint, [(2, -5), (1, 2)])?;
        self.judge(Check::Offsets, overwrote(&replaced), "The later instant won, either way round.", &[&newer, &older]);
        let ([older, newer], replaced) = self.race((create, update), footprint, [(1, 2), (2, -5)])?;
        let fault = overwrote(&replaced)
            .is_none()
            .then(|| "The newer version was dropped, since its local time reads as earlier.".into());
        self.judge(Check::Offsets, fault, "", &[&older, &newer]);
        Ok(())
    }

    fn check_delete(&mut self, create: &str, update: &str, delete: &str, footprint: &Footprint) -> Result<()> {
        let made = self.drill.specimen(create);
        self.send("the object", &made)?;
        let deletion = self.send("its deletion", &Specimen { topic: delete.into(), version: 2, ..made.clone() })?;
        let late =
            self.send("an update from before the deletion", &Specimen { topic: update.into(), version: 1, ..made })?;
        match footprint.revived(&deletion.change, &late.change) {
            Some(revived) => self.judge(
                Check::Deleted,
                revived.then(|| "The deleted object came back.".into()),
                "It stayed deleted.",
                &[&deletion, &late],
            ),
            None => self
                .drill
                .skip(Check::Deleted, &format!("{delete} left no trace in the state, so the state cannot show this.")),
        }
        Ok(())
    }
}
