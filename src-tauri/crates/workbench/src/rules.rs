//! Reading rules, and overriding them for one workspace.

use hookproof_core::rules::{Rule, RuleSummary};

use crate::{Code, Error, Job, Result, Workbench, bench::log, context::rules_of};

impl Workbench {
    pub fn rules(&self) -> Result<Vec<RuleSummary>> {
        Ok(rules_of(&*self.store()?)?.summaries())
    }

    /// A topic's rule, as a rules file.
    pub fn rule_text(&self, topic: &str) -> Result<String> {
        let found = rules_of(&*self.store()?)?.get(topic).ok_or_else(|| Error::not_found("rule for", topic))?;
        Ok(found.rule.to_file(topic))
    }

    /// Overrides the rule of each topic in a rules file, and judges isolated deliveries again. Gives how many changed.
    pub fn set_rules(&self, file: &str, job: &Job) -> Result<u64> {
        let rules = Rule::parse_file(file)?;
        self.override_rules(rules.iter().map(|(topic, rule)| (topic.as_str(), Some(rule))), job)
    }

    /// Goes back to the shipped rule, or to none.
    pub fn reset_rule(&self, topic: &str, job: &Job) -> Result<u64> {
        if !self.store()?.rule_overrides()?.iter().any(|(overridden, _)| overridden == topic) {
            return Err(Error::new(Code::Refused, format!("This workspace has no rule of its own for {topic}.")));
        }
        self.override_rules([(topic, None)].into_iter(), job)
    }

    fn override_rules<'a>(
        &self,
        mut rules: impl Iterator<Item = (&'a str, Option<&'a Rule>)>,
        job: &Job,
    ) -> Result<u64> {
        self.store()?.write(|writer| {
            rules.try_for_each(|(topic, rule)| {
                let current =
                    || Result::<_>::Ok(serde_json::json!(rules_of(writer)?.get(topic).map(|found| found.rule.clone())));
                let old = current()?;
                writer.override_rule(topic, rule)?;
                log(writer, "rule.set", format!("{topic}: {old} became {}", current()?), None)
            })
        })?;
        self.catch_up(job)
    }
}
