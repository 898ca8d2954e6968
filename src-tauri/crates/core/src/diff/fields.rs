//! Differences by field, with array items matched by their ids.

use std::{borrow::Cow, collections::HashMap};

use serde::Serialize;
use ts_rs::TS;

use crate::json::{DEPTH_LIMIT, Fields, Json};

crate::words! {
    ChangeKind {
        Added = 1 "added",
        Removed = 2 "removed",
        Changed = 3 "changed",
    }
}

/// `before` and `after` are JSON text, so that a number keeps every digit wherever it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, serde::Deserialize, TS)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// An object or a list that came or went, as a change for each value in it.
    pub fn by_leaf(self) -> Vec<Self> {
        let (Some(text), None) =
            (self.before.as_ref().or(self.after.as_ref()), self.before.as_ref().and(self.after.as_ref()))
        else {
            return vec![self];
        };
        let members: Vec<_> =
            match Json::parse(text).filter(|_| self.path.len() < 1000).map(|value| (value.fields(), value.items())) {
                Some((Some(fields), _)) => {
                    fields.0.iter().map(|(name, value)| (field_path(&self.path, name), value.compact())).collect()
                }
                Some((_, Some(items))) => items
                    .iter()
                    .enumerate()
                    .map(|(place, item)| (format!("{}[{place}]", self.path), item.compact()))
                    .collect(),
                _ => Vec::new(),
            };
        let side = |own: &Option<String>, value: &String| own.as_ref().map(|_| value.clone());
        let leaves: Vec<_> = members
            .iter()
            .flat_map(|(path, value)| Self::new(path, side(&self.before, value), side(&self.after, value)).by_leaf())
            .collect();
        if leaves.is_empty() { vec![self] } else { leaves }
    }

    pub fn new(path: impl Into<String>, before: Option<String>, after: Option<String>) -> Self {
        let kind = match (&before, &after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        };
        Self { path: path.into(), kind, before, after }
    }
}

#[derive(Debug, Default, Serialize, TS)]
pub struct FieldDiff {
    pub changes: Vec<Change>,
    /// How many of the top-level fields are the same on both sides.
    pub unchanged: usize,
}

impl FieldDiff {
    /// The gist, in a few words: "pending → paid", "note changed". It quotes no value but a status or a quantity.
    pub fn summary(&self) -> String {
        let telling: Vec<_> = self.changes.iter().filter(|change| !change.path.ends_with("updated_at")).collect();
        let is_status = |path: &str| !path.contains(['.', '[']) && (path.ends_with("status") || path == "available");
        let shown = |value: &Option<String>| match value.as_deref() {
            None | Some("null") => "none".to_owned(),
            Some(text) => text.trim_matches('"').chars().take(32).collect(),
        };
        match (telling.iter().find(|change| is_status(&change.path)), &telling[..]) {
            (Some(change), _) if change.path == "available" => {
                format!("available {} → {}", shown(&change.before), shown(&change.after))
            }
            (Some(change), _) => format!("{} → {}", shown(&change.before), shown(&change.after)),
            (None, []) if self.changes.is_empty() => "no field changed".into(),
            (None, []) => "only its time changed".into(),
            (None, [only]) => format!("{} changed", only.path),
            (None, many) => format!("{} fields changed", many.len()),
        }
    }
}

type Members<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

pub fn by_field(before: Fields, after: Fields) -> FieldDiff {
    let mut diff = FieldDiff::default();
    for (name, old, new) in pair(before.0, after.0) {
        let found = diff.changes.len();
        compare(&field_path("", &name), old, new, 1, &mut diff.changes);
        diff.unchanged += usize::from(diff.changes.len() == found);
    }
    diff
}

/// As [`by_field`], for any two values.
pub fn by_value(before: Json, after: Json) -> Vec<Change> {
    let mut changes = Vec::new();
    compare("", Some(before), Some(after), 0, &mut changes);
    changes
}

/// Members side by side by name, in the newer order and then the removed ones. The last of a repeated name counts.
fn pair<'a>(before: Members<'a>, after: Members<'a>) -> Vec<(Cow<'a, str>, Option<Json<'a>>, Option<Json<'a>>)> {
    let (mut pairs, mut places) = (Vec::with_capacity(after.len()), HashMap::with_capacity(after.len()));
    let sides = after.into_iter().map(|member| (member, true)).chain(before.into_iter().map(|member| (member, false)));
    for ((name, value), is_new) in sides {
        let place = *places.entry(name.clone()).or_insert_with(|| {
            pairs.push((name, None, None));
            pairs.len() - 1
        });
        let (_, old, new) = &mut pairs[place];
        *if is_new { new } else { old } = Some(value);
    }
    pairs
}

fn field_path(parent: &str, name: &str) -> String {
    let plain = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    match (plain, parent) {
        (true, "") => name.to_owned(),
        (true, _) => format!("{parent}.{name}"),
        (false, _) => format!("{parent}[{name:?}]"),
    }
}

fn compare(path: &str, before: Option<Json>, after: Option<Json>, depth: usize, changes: &mut Vec<Change>) {
    if let (Some(old), Some(new)) = (before, after) {
        if old.raw() == new.raw() || old.string().is_some_and(|text| Some(text) == new.string()) {
            return;
        }
        if depth < DEPTH_LIMIT {
            if let Some((old, new)) = old.fields().zip(new.fields()) {
                for (name, old, new) in pair(old.0, new.0) {
                    compare(&field_path(path, &name), old, new, depth + 1, changes);
                }
                return;
            }
            if let Some((old, new)) = old.items().zip(new.items()) {
                let (old, new) = by_id(&old).zip(by_id(&new)).unwrap_or_else(|| (by_index(old), by_index(new)));
                for (place, old, new) in pair(old, new) {
                    compare(&format!("{path}[{place}]"), old, new, depth + 1, changes);
                }
                return;
            }
        }
    }
    changes.push(Change::new(path, before.map(Json::compact), after.map(Json::compact)));
}

/// Nothing unless every item has an id of its own.
fn by_id<'a>(items: &[Json<'a>]) -> Option<Members<'a>> {
    let name = |item: &Json<'a>| Some((format!("id={}", item.fields()?.text("id")?).into(), *item));
    let members: Members = items.iter().map(name).collect::<Option<_>>()?;
    let distinct: std::collections::HashSet<_> = members.iter().map(|(id, _)| id).collect();
    (distinct.len() == members.len()).then_some(members)
}

fn by_index(items: Vec<Json>) -> Members {
    items.into_iter().enumerate().map(|(index, item)| (index.to_string().into(), item)).collect()
}
