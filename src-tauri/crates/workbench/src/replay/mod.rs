//! Replays in a sandbox. A replay reads the workspace and writes its own report, and nothing else.

mod compare;
mod report;
pub(crate) mod reviewer;

use std::collections::BTreeMap;

pub use compare::{Comparison, Difference};
use hookproof_core::{
    advice::{Advice, advise},
    card::Card,
    digest::{Digest, Digester},
    effects::EffectStatus,
    inspect::Inspection,
    judge::{self, Attempt, HANDLER_VERSION},
    review::Ground,
    rules::Rule,
    sandbox::Sandbox,
    state::State,
    vocabulary::Word,
};
use hookproof_store::{
    Order, Store,
    ledger::ReadOnly,
    runs::{Report, Run, RunItem},
};
pub use report::RunLine;
pub(crate) use report::find_run;
use reviewer::Reviewer;

use crate::{
    Job, Phase, Result, Workbench,
    bench::{now, parse_query},
    context::{Context, Reread},
};

/// Shared by the replays under way. Whoever can take it alone knows that an unfinished run was abandoned.
const REPLAY_LOCK: &str = "replay.lock";

struct Replay<'a> {
    context: &'a Context,
    sandbox: Sandbox<ReadOnly<'a>>,
    reviewer: Reviewer<'a>,
    report: Report,
    rules: BTreeMap<String, Digest>,
    input: Digester,
    output: Digester,
}

impl Workbench {
    /// Replays the matching deliveries in `Triggered-At` order, each as a retry of one that failed.
    pub fn replay(&self, query: &str, job: &Job) -> Result<Run> {
        self.replay_under(query, Vec::new(), job)
    }

    /// As [`Self::replay`], with `draft` in place of the rules of its topics.
    pub(crate) fn replay_under(&self, query_text: &str, draft: Vec<(String, Rule)>, job: &Job) -> Result<Run> {
        parse_query(query_text)?;
        self.catch_up(job)?;
        let query = self.search(query_text, job)?;
        let (ledger, reports) = (self.store_for(job)?, self.store()?);
        let mut context = Context::clone(&*self.fresh_context(&reports)?);
        context.rules = context.rules.with(draft);
        if let Some(_alone) = self.try_lock(REPLAY_LOCK)? {
            reports.write(|writer| writer.remove_unfinished_runs())?;
        }
        let replaying = Store::lock_file(self.folder(), REPLAY_LOCK)?;
        replaying.lock_shared()?;
        let at = now();
        let run = reports.write(|writer| writer.begin_run(query_text.trim(), at))?;

        let reread = |card, capture| context.reread(card, capture);
        let replayed = ledger.snapshot(|| -> Result<Report> {
            let ids = ledger.ids(&query, Order::Trigger)?;
            let mut replay = Replay::over(&ledger, &context)?;
            self.reread(&ids, reread, |chunk| {
                let items = chunk.into_iter().map(|one| replay.step(one)).collect::<Result<Vec<_>>>()?;
                reports.write(|writer| items.iter().try_for_each(|item| writer.add_run_item(run, item)))?;
                job.report(Phase::Replaying, replay.report.deliveries as u64, Some(ids.len() as u64));
                job.go_on()
            })?;
            Ok(replay.finish())
        });
        reports.write(|writer| match &replayed {
            Ok(report) => writer.finish_run(run, report),
            Err(_) => writer.remove_run(run),
        })?;
        report::shown(&reports, Run { run, query: query_text.trim().to_owned(), at, report: replayed? })
    }
}

/// What may be done with a dead letter, by a replay of it alone that is not kept.
pub(crate) fn advice(store: &Store, context: &Context, card: &Card) -> Result<Option<Advice>> {
    let Some(class) = card.failure_class().filter(|_| card.state == State::DeadLetter) else { return Ok(None) };
    let item = Replay::over(store, context)?.step(context.reread(card.clone(), store.capture(card)?))?;
    Ok(Some(advise(class, item.ground, &item.reason, &item.effects)))
}

impl<'a> Replay<'a> {
    fn over(ledger: &'a Store, context: &'a Context) -> Result<Self> {
        Ok(Self {
            context,
            sandbox: Sandbox::over(ReadOnly::of(ledger)),
            reviewer: Reviewer::new(ledger, None)?,
            report: Report { handler_version: HANDLER_VERSION, ..Report::default() },
            rules: BTreeMap::new(),
            input: Digester::default(),
            output: Digester::default(),
        })
    }

    fn step(&mut self, (stored, inspection): Reread) -> Result<RunItem> {
        let key_out_of_reach = stored.signature.key_id.is_some_and(|id| !self.context.keyring.holds(id));
        let (damaged, state) = (inspection.is_none(), stored.state);
        let (mut card, rule) = match inspection {
            Some(Inspection { card, rule, .. }) => (card, rule),
            None => (
                Card { state: State::Received, dedup: Default::default(), version: Default::default(), ..stored },
                None,
            ),
        };
        judge::judge(&mut card, Attempt::Retry, &mut self.sandbox)?;
        let plain_rule = rule.as_ref().map(|found| &found.rule);
        let assessment =
            self.reviewer.assess(&mut self.sandbox.base, &card, rule.as_deref(), (state, damaged), None)?;
        if assessment.review.ground == Ground::Ready {
            self.reviewer.admit(&card, plain_rule);
        }
        self.report.deliveries += 1;
        self.report.not_signed_again += i64::from(key_out_of_reach);
        let item = RunItem {
            position: self.report.deliveries,
            delivery: card.id,
            dedup: card.dedup.decision,
            version: card.version.decision,
            against: card.version.against,
            stamp: assessment.stamp,
            ground: assessment.review.ground,
            reason: assessment.review.reason,
            effects: assessment
                .prospect
                .zip(plain_rule)
                .map(|(prospect, rule)| prospect.effects(rule))
                .unwrap_or_default(),
            rule_version: rule.as_ref().map(|found| found.digest.short()),
        };
        if let Some((topic, rule)) = card.topic.as_ref().zip(rule).filter(|(topic, _)| !self.rules.contains_key(*topic))
        {
            self.rules.insert(topic.clone(), rule.digest);
        }
        self.tally(&item);
        self.digest(&card, &item);
        Ok(item)
    }

    fn tally(&mut self, item: &RunItem) {
        let report = &mut self.report;
        *report.grounds.entry(item.ground).or_default() += 1;
        item.version.into_iter().for_each(|decision| *report.decisions.entry(decision).or_default() += 1);
        if item.ground == Ground::Ready {
            item.effects.iter().for_each(|effect| *report.effects.entry(effect.name.clone()).or_default() += 1);
            report.may_have_run +=
                i64::from(item.effects.iter().any(|effect| effect.status == EffectStatus::MayHaveRun));
        }
    }

    /// Neither digest takes in a row's number or a batch's claims, so that equal workspaces give equal digests.
    fn digest(&mut self, card: &Card, item: &RunItem) {
        for digester in [&mut self.input, &mut self.output] {
            digester.part(card.identity().unwrap_or_default());
            digester.part(card.body_sha256.unwrap_or_default().0);
        }
        self.input.part(card.triggered_at.unwrap_or_default().0.to_le_bytes());
        self.output.part([card.state.code(), item.dedup.map_or(0, Word::code), item.version.map_or(0, Word::code)]);
        self.output.part(item.stamp.unwrap_or_default().to_le_bytes());
        self.output.part(item.effects.iter().map(|effect| effect.name.as_str()).collect::<Vec<_>>().join(","));
    }

    fn finish(self) -> Report {
        let rules = self.rules.iter().flat_map(|(topic, digest)| [topic.as_bytes(), &digest.0]);
        Report {
            rule_version: Digest::of_parts(rules).short(),
            input_digest: self.input.finish().to_string(),
            output_digest: self.output.finish().to_string(),
            ..self.report
        }
    }
}
