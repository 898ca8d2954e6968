//! Rules as data: how each topic names its object and version, and what the user's app does for it.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::digest::Digest;

crate::words! {
    Kind {
        /// The object's state at one moment.
        Snapshot = 1 "snapshot",
        /// The object is gone for good.
        Delete = 2 "delete",
        /// The object is gone, and can come back.
        Disconnect = 3 "disconnect",
        /// Something that happened.
        Fact = 4 "fact",
    }
}

/// Fields are named by the paths that [`crate::json::Fields::at`] takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The topics that share this rule, in a rules file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<String>,
    pub kind: Kind,
    /// The object's type. Without one, each delivery is a fact of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The fields that together identify the object; `@shop` is the delivery's shop.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub identity: Vec<String>,
    /// Without its identity, a payload is a fact of its own instead of invalid.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional_identity: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The type in this object's GID. A GID of this type is the same id as its number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gid: Option<String>,
    /// What people call the object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The field that names the shop, when no header does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shop: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub destructive: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Parent>,
    /// What the app does once per (shop, topic, object).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Effect>,
    /// When the effects must not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unless: Vec<Obstacle>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Parent {
    pub object: String,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Effect {
    pub name: String,
    pub does: String,
}

/// A failed precondition: a field of the object's newest state, a topic seen for the object, or a field of any
/// delivery of such a topic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The values of `field` that stand in the way; with none listed, any but null.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub is: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    pub because: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    rule: Vec<Rule>,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RuleError(String);

impl Rule {
    /// Reads a rules file into one rule for each topic in it.
    pub fn parse_file(text: &str) -> Result<Vec<(String, Rule)>, RuleError> {
        let file: RulesFile = toml::from_str(text).map_err(|error| RuleError(error.to_string()))?;
        let mut rules: Vec<(String, Rule)> = Vec::new();
        for (index, mut rule) in file.rule.into_iter().enumerate() {
            let refuse = |why: &str| RuleError(format!("rule {}: {why}", index + 1));
            if let Some(flaw) = rule.flaw() {
                return Err(refuse(flaw));
            }
            for topic in std::mem::take(&mut rule.topics) {
                if rules.iter().any(|(other, _)| *other == topic) {
                    return Err(refuse(&format!("{topic} already has a rule")));
                }
                rules.push((topic, rule.clone()));
            }
        }
        Ok(rules)
    }

    fn flaw(&self) -> Option<&'static str> {
        let flaws = [
            (self.topics.is_empty(), "it lists no `topics`"),
            (self.object.is_some() == self.identity.is_empty(), "`object` and `identity` go together"),
            (
                self.effects.iter().any(|effect| effect.name.is_empty() || effect.does.is_empty()),
                "each effect needs a `name` and what it `does`",
            ),
            (self.unless.iter().any(|obstacle| obstacle.because.is_empty()), "each `unless` needs a `because`"),
            (self.object.is_none() && self.kind != Kind::Fact, "only a `fact` can do without an `object`"),
            (
                self.unless.iter().any(|obstacle| obstacle.field.is_none() && obstacle.topic.is_none()),
                "each `unless` needs a `field` or a `topic`, ",
            ),
        ];
        flaws.into_iter().find_map(|(found, flaw)| found.then_some(flaw))
    }

    pub fn for_topic(&self, topic: &str) -> Self {
        Self { topics: vec![topic.to_owned()], ..self.clone() }
    }

    /// A rules file that holds this rule alone.
    pub fn to_file(&self) -> String {
        Self::file_of(vec![self.clone()])
    }

    pub fn file_of(rules: Vec<Rule>) -> String {
        toml::to_string(&RulesFile { rule: rules }).expect("a rule is plain data")
    }

    /// This rule with `{Type}`, `{type}` and `{object}` filled in for one type of the Events format.
    fn for_event_type(&self, name: &str) -> Rule {
        let lower = name[..1].to_ascii_lowercase() + &name[1..];
        let fill = |text: &mut String| {
            *text = text.replace("{Type}", name).replace("{type}", &lower).replace("{object}", &snake_case(name));
        };
        let mut rule = self.clone();
        let optional = [&mut rule.object, &mut rule.version, &mut rule.gid, &mut rule.label];
        optional.into_iter().flatten().chain(&mut rule.identity).for_each(fill);
        rule.parent.iter_mut().flat_map(|parent| [&mut parent.object, &mut parent.id]).for_each(fill);
        rule
    }
}

/// `draft_order` for `DraftOrder`.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// A topic's rule and its version.
#[derive(Debug)]
pub struct TopicRule {
    pub rule: Rule,
    pub digest: Digest,
    /// Set in this workspace, in place of or beyond the shipped rules.
    pub custom: bool,
}

impl TopicRule {
    fn new(rule: Rule, custom: bool) -> Arc<Self> {
        let digest = Digest::of(&serde_json::to_vec(&rule).expect("a rule is plain data"));
        Arc::new(Self { rule, digest, custom })
    }
}

#[derive(Debug, Serialize, TS)]
pub struct RuleSummary {
    pub topic: String,
    pub kind: Kind,
    pub object: Option<String>,
    pub effects: Vec<String>,
    pub destructive: bool,
    pub custom: bool,
    pub version: String,
}

#[derive(Clone, Debug)]
pub struct Rules {
    topics: HashMap<String, Arc<TopicRule>>,
    pub guard: crate::tenant::Guard,
}

impl Rules {
    pub fn shipped() -> Self {
        static SHIPPED: LazyLock<Rules> = LazyLock::new(|| {
            let rules = Rule::parse_file(include_str!("../rules.toml")).expect("the shipped rules are valid");
            Rules {
                topics: rules.into_iter().map(|(topic, rule)| (topic, TopicRule::new(rule, false))).collect(),
                guard: Default::default(),
            }
        });
        SHIPPED.clone()
    }

    pub fn with(mut self, overrides: impl IntoIterator<Item = (String, Rule)>) -> Self {
        self.topics.extend(overrides.into_iter().map(|(topic, rule)| (topic, TopicRule::new(rule, true))));
        self
    }

    /// The rule that is written for this very topic.
    pub fn exact(&self, topic: &str) -> Option<Arc<TopicRule>> {
        self.topics.get(topic).cloned()
    }

    /// As [`Self::exact`], or else the rule for any type of the Events format.
    pub fn get(&self, topic: &str) -> Option<Arc<TopicRule>> {
        self.exact(topic).or_else(|| {
            let (name, action) = topic.split_once('/')?;
            let is_type = name.starts_with(|first: char| first.is_ascii_uppercase())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
            let template = self.topics.get(&format!("{{Type}}/{action}")).filter(|_| is_type)?;
            Some(TopicRule::new(template.rule.for_event_type(name), template.custom))
        })
    }

    pub fn summaries(&self) -> Vec<RuleSummary> {
        let summarise = |(topic, found): (&String, &Arc<TopicRule>)| RuleSummary {
            topic: topic.clone(),
            kind: found.rule.kind,
            object: found.rule.object.clone(),
            effects: found.rule.effects.iter().map(|effect| effect.name.clone()).collect(),
            destructive: found.rule.destructive,
            custom: found.custom,
            version: found.digest.short(),
        };
        let mut summaries: Vec<_> = self.topics.iter().map(summarise).collect();
        summaries.sort_by(|a, b| a.topic.cmp(&b.topic));
        summaries
    }
}
