//! The dead-letter desk: seeing thousands of failures as a few groups, and each one with what may be done about it.

mod decide;

use std::{collections::HashMap, path::Path};

pub use decide::Decision;
use hookproof_core::{
    advice::{Advice, Meaning, meaning},
    card::Card,
    cause::Cause,
    explain::Explained,
    failure::FailureClass,
    query::{NOBODY, word},
    time::{DAY, HOUR, Timestamp},
};
use hookproof_formats::{export::Draft, sheet::Sheet};
use hookproof_store::{Order, desk::Letter};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Error, Job, Result, Workbench,
    bench::{log, now},
    context::Context,
    list::present,
    replay::advice,
};

const GROUPS_LISTED: usize = 500;
const COMMONEST: usize = 5;
/// The title, the query and the greatest age of each group by age.
const AGES: &[(&str, &str, i64)] = &[
    ("In the last hour", "after:1h", HOUR),
    ("1 to 4 hours old", "after:4h before:1h", 4 * HOUR),
    ("4 to 24 hours old", "after:1d before:4h", DAY),
    ("1 to 7 days old", "after:7d before:1d", 7 * DAY),
    ("Over 7 days old", "before:7d", i64::MAX),
];

hookproof_core::words! {
    Grouping {
        Cause = 1 "cause",
        Shop = 2 "shop",
        Topic = 3 "topic",
        Age = 4 "age",
        Owner = 5 "owner",
    }
}

#[derive(Debug, Default, Serialize, TS)]
pub struct Group {
    pub title: String,
    /// Selects exactly its dead letters.
    pub query: String,
    pub count: i64,
    pub owned: i64,
    /// Held by an approved batch.
    pub batched: i64,
    pub oldest: Timestamp,
    pub newest: Timestamp,
    /// Of its commonest class of failure.
    pub meaning: Option<Meaning>,
    /// One error as it was written.
    pub example: Option<String>,
    pub shop_count: usize,
    /// The five commonest.
    pub shops: Vec<(String, i64)>,
    pub topics: Vec<(String, i64)>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct DeskView {
    /// Selects all that were grouped.
    pub query: String,
    /// With this added, a query leaves out what has arrived since.
    pub as_seen: String,
    pub dead_letters: i64,
    /// With neither an owner nor a batch.
    pub unattended: i64,
    pub owned: i64,
    pub batched: i64,
    pub requeued: i64,
    pub resolved: i64,
    pub group_count: usize,
    /// The five hundred largest.
    pub groups: Vec<Group>,
}

#[derive(Debug, Serialize, TS)]
pub struct DeadLetter {
    #[serde(flatten)]
    pub card: Explained,
    pub advice: Option<Advice>,
}

#[derive(Default)]
struct Pile {
    group: Group,
    classes: HashMap<FailureClass, i64>,
    shops: HashMap<String, i64>,
    topics: HashMap<String, i64>,
}

fn tally(counts: &mut HashMap<String, i64>, name: Option<&str>) {
    match name.map(|name| (counts.get_mut(name), name)) {
        Some((Some(count), _)) => *count += 1,
        Some((None, name)) => _ = counts.insert(name.into(), 1),
        None => {}
    }
}

fn commonest<Name: Ord>(counts: HashMap<Name, i64>) -> Vec<(Name, i64)> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0)));
    counts.truncate(COMMONEST);
    counts
}

impl Pile {
    fn add(&mut self, letter: &Letter) {
        let group = &mut self.group;
        if group.count == 0 {
            (group.oldest, group.newest, group.example) = (letter.at, letter.at, letter.last_error.map(String::from));
        }
        (group.oldest, group.newest) = (group.oldest.min(letter.at), group.newest.max(letter.at));
        group.count += 1;
        group.owned += i64::from(letter.owner.is_some());
        group.batched += i64::from(letter.batched);
        letter.class.into_iter().for_each(|class| *self.classes.entry(class).or_default() += 1);
        tally(&mut self.shops, letter.shop);
        tally(&mut self.topics, letter.topic);
    }

    fn into_group(self, title: String, query: String) -> Group {
        let meaning = commonest(self.classes).first().map(|(class, _)| meaning(*class));
        let (shop_count, shops, topics) = (self.shops.len(), commonest(self.shops), commonest(self.topics));
        Group { title, query, meaning, shop_count, shops, topics, ..self.group }
    }
}

/// What a group's members share.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Mark {
    Cause(Cause),
    Named(Option<String>),
    Age(usize),
}

impl Mark {
    fn of(letter: &Letter, by: Grouping, now: Timestamp) -> Self {
        match by {
            Grouping::Cause => Self::Cause(Cause::of(
                letter.class.unwrap_or(FailureClass::AppError),
                letter.last_error,
                letter.reply_status,
            )),
            Grouping::Shop => Self::Named(letter.shop.map(String::from)),
            Grouping::Topic => Self::Named(letter.topic.map(String::from)),
            Grouping::Owner => Self::Named(letter.owner.map(String::from)),
            Grouping::Age => Self::Age(AGES.partition_point(|(.., oldest)| *oldest < now.since(letter.at))),
        }
    }

    fn title_and_word(self, by: Grouping) -> (String, String) {
        match self {
            Self::Cause(cause) => (cause.pattern.clone(), word("cause", &cause.key())),
            Self::Named(Some(name)) => (name.clone(), word(&by.to_string(), &name)),
            Self::Named(None) => ("Nobody".into(), word(&by.to_string(), NOBODY)),
            Self::Age(age) => (AGES[age].0.into(), AGES[age].1.into()),
        }
    }
}

fn among_dead_letters(query: &str) -> String {
    let is_said = query.split_whitespace().any(|word| word == "state:dead_letter");
    if is_said { query.trim().into() } else { format!("state:dead_letter {query}").trim().into() }
}

/// The unresolved list as a spreadsheet.
pub(crate) struct Unresolved(Sheet<Draft>);

impl Unresolved {
    pub fn new(folder: &Path, name: &str) -> std::io::Result<Self> {
        let titles = [
            "delivery",
            "ref",
            "received",
            "shop",
            "topic",
            "name",
            "object id",
            "webhook id",
            "status",
            "reason",
            "last error",
            "attempts",
            "owner",
        ];
        Sheet::new(Draft::new(folder, name)?, &titles).map(Self)
    }

    pub fn add(&mut self, card: &Card, status: &str, reason: &str) -> std::io::Result<()> {
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        self.0.row(&[
            card.id.to_string(),
            text(&card.reference),
            card.arrived_at().to_string(),
            text(&card.shop),
            text(&card.topic),
            text(&card.label),
            card.object.as_ref().map(|object| object.id.clone()).unwrap_or_default(),
            text(&card.webhook_id),
            status.into(),
            reason.into(),
            card.last_error().unwrap_or_default().into(),
            card.all_attempts().map(|attempts| attempts.to_string()).unwrap_or_default(),
            text(&card.owner),
        ])
    }

    pub fn seal(self) -> std::io::Result<hookproof_formats::export::Sealed> {
        self.0.finish()?.seal()
    }
}

impl Workbench {
    /// Groups the dead letters that match. The largest group comes first or, by age, the newest.
    pub fn desk(&self, query: &str, by: Grouping, job: &Job) -> Result<DeskView> {
        let (store, selection, now) = (self.store_for(job)?, among_dead_letters(query), now());
        let (mut desk, mut piles) = (DeskView::default(), HashMap::<Mark, Pile>::new());
        store.snapshot(|| -> Result<()> {
            store.each_letter(&self.search(&selection, job)?, |letter| {
                piles.entry(Mark::of(&letter, by, now)).or_default().add(&letter);
                desk.dead_letters += 1;
                *match (letter.batched, letter.owner) {
                    (true, _) => &mut desk.batched,
                    (false, Some(_)) => &mut desk.owned,
                    (false, None) => &mut desk.unattended,
                } += 1;
            })?;
            let count = |state| -> Result<i64> {
                Ok(store.count(&self.search(&selection.replacen("state:dead_letter", state, 1), job)?)?)
            };
            (desk.requeued, desk.resolved) = (count("state:replayed")?, count("state:resolved")?);
            desk.as_seen = format!("delivery:1..{}", store.last_delivery()?);
            Ok(())
        })?;
        let mut piles: Vec<_> = piles.into_iter().collect();
        let size = |pile: &Pile| if by == Grouping::Age { 0 } else { pile.group.count };
        piles.sort_by(|(a, first), (b, second)| size(second).cmp(&size(first)).then(a.cmp(b)));
        let group = |(mark, pile): (Mark, Pile)| {
            let (title, word) = mark.title_and_word(by);
            pile.into_group(title, format!("{selection} {word}"))
        };
        let (group_count, groups) = (piles.len(), piles.into_iter().take(GROUPS_LISTED).map(group).collect());
        Ok(DeskView { query: selection, group_count, groups, ..desk })
    }

    /// Visits the dead letters that match, newest first.
    pub fn each_dead_letter(
        &self,
        query: &str,
        limit: Option<u32>,
        job: &Job,
        mut visit: impl FnMut(DeadLetter) -> Result<()>,
    ) -> Result<()> {
        let (query, store) =
            (self.search_for_page(&among_dead_letters(query), None, limit, job)?, self.store_for(job)?);
        let context = Context::keyless(&store)?;
        store.each_card(&query, Order::Arrival { after: None }, limit, |card| {
            visit(DeadLetter { advice: advice(&store, &context, &card)?, card: present(&store, card)? })
        })
    }

    /// Writes the dead letters that match to a new CSV file, and gives their number.
    pub fn export_dead_letters(&self, query: &str, file: &Path, job: &Job) -> Result<u64> {
        let (failed, file) = (Error::file("write", file), std::path::absolute(file)?);
        let (folder, name) = (file.parent().unwrap_or(&file), file.file_name().unwrap_or_default().to_string_lossy());
        let (mut sheet, mut rows) = (Unresolved::new(folder, &name).map_err(&failed)?, 0);
        self.each_dead_letter(query, None, job, |DeadLetter { card, advice }| {
            rows += 1;
            let (status, why) = advice.map(|advice| (advice.safety.to_string(), advice.why)).unwrap_or_default();
            sheet.add(&card.card, &status, &why).map_err(&failed)
        })?;
        let sheet = sheet.seal().map_err(&failed)?;
        self.store()?.write(|writer| log(writer, "dead.export", format!("{rows} to {}", file.display()), None))?;
        sheet.publish().map_err(&failed).map(|()| rows)
    }
}
