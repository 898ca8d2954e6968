//! Reading rules, trying them in the sandbox, and overriding them for one workspace.

use hookproof_core::{
    query::word,
    rules::{Rule, RuleSummary},
};
use hookproof_store::{Store, audit::Act};

use crate::{Code, Error, Job, Result, Workbench, bench::act, context::rules_of, replay::Comparison};

fn rule_in(store: &Store, topic: &str) -> Result<Option<Rule>> {
    Ok(rules_of(store)?.get(topic).map(|found| found.rule.for_topic(topic)))
}

/// The rule in a rules file that holds only one.
pub fn parse_one(file: &str) -> Result<Rule> {
    let (topics, rules): (Vec<_>, Vec<_>) = Rule::parse_file(file)?.into_iter().unzip();
    match rules.split_first() {
        Some((rule, others)) if others.iter().all(|other| other == rule) => Ok(Rule { topics, ..rule.clone() }),
        _ => Err(Error::new(Code::BadInput, "The form shows one rule at a time.")),
    }
}

impl Workbench {
    pub fn rules(&self) -> Result<Vec<RuleSummary>> {
        Ok(rules_of(&*self.store()?)?.summaries())
    }

    pub fn rule(&self, topic: &str) -> Result<Rule> {
        rule_in(&*self.store()?, topic)?.ok_or_else(|| Error::not_found("rule for", topic))
    }

    /// Replays a selection under today's rules and under those in a rules file, which are not saved. Without a query,
    /// it takes the dead letters and isolated deliveries of the file's topics or, if there are none, all of theirs.
    pub fn try_rules(&self, file: &str, query: &str, job: &Job) -> Result<Comparison> {
        let draft = Rule::parse_file(file)?;
        let topics: Vec<_> = draft.iter().map(|(topic, _)| word("topic", &topic.replace("{Type}", "*"))).collect();
        let topics = topics.join(",").replace(",topic:", ",");
        let stuck = format!("state:dead_letter,isolated {topics}");
        let query = match query.trim() {
            "" if self.count(&stuck, job)? > 0 => &stuck,
            "" => &topics,
            query => query,
        };
        if self.count(query, job)? == 0 {
            return Err(Error::new(
                Code::Refused,
                format!("No delivery matches {query}, so there is nothing to try it on."),
            ));
        }
        let (today, drafted) = (self.replay(query, job)?.run, self.replay_under(query, draft, job)?.run);
        let comparison = self.compare(today, drafted, |aspect| aspect != "rule");
        self.store()?.write(|writer| writer.remove_run(today).and_then(|()| writer.remove_run(drafted)))?;
        comparison
    }

    /// Overrides the rule of each topic in a rules file, and judges isolated deliveries again. Gives how many changed.
    pub fn set_rules(&self, file: &str, reason: Option<&str>, job: &Job) -> Result<u64> {
        let rules = Rule::parse_file(file)?;
        self.override_rules(rules.iter().map(|(topic, rule)| (topic.as_str(), Some(rule))), reason, job)
    }

    /// Goes back to the shipped rule, or to none.
    pub fn reset_rule(&self, topic: &str, reason: Option<&str>, job: &Job) -> Result<u64> {
        if !self.store()?.rule_overrides()?.iter().any(|(overridden, _)| overridden == topic) {
            return Err(Error::new(Code::Refused, format!("This workspace has no rule of its own for {topic}.")));
        }
        self.override_rules([(topic, None)].into_iter(), reason, job)
    }

    fn override_rules<'a>(
        &self,
        mut rules: impl Iterator<Item = (&'a str, Option<&'a Rule>)>,
        reason: Option<&str>,
        job: &Job,
    ) -> Result<u64> {
        self.store()?.write(|writer| {
            rules.try_for_each(|(topic, rule)| -> Result<()> {
                let current = || Result::<_>::Ok(rule_in(writer, topic)?.as_ref().map(Rule::to_file));
                let before = current()?;
                writer.override_rule(topic, rule)?;
                let action = if rule.is_some() { "rule.set" } else { "rule.reset" };
                let act = act(writer, action, topic.into(), reason.map(str::trim).filter(|why| !why.is_empty()))?;
                Ok(writer.log(&Act { before, after: current()?, ..act })?)
            })
        })?;
        self.catch_up(job)
    }
}
