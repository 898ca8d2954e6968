//! Finding deliveries and objects, and the views that people save.

use hookproof_core::{
    DeliveryId,
    card::Card,
    explain::Explained,
    query::{self, QueryField},
};
use hookproof_store::{Order, Store, ledger::LedgerObject, settings::View};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Error, Job, Result, Workbench,
    bench::{parse_query, required},
};

#[derive(Debug, Serialize, TS)]
pub struct CountedView {
    #[serde(flatten)]
    pub view: View,
    /// Absent when counting would mean reading bodies.
    pub count: Option<i64>,
}

#[derive(Debug, Serialize, TS)]
pub struct Overview {
    pub workspace: String,
    pub demo: bool,
    pub deliveries: i64,
    pub dead_letters: i64,
    pub to_reconcile: i64,
    pub isolated: i64,
    pub runs: i64,
    pub batches: i64,
    pub keys: usize,
    pub views: Vec<CountedView>,
}

/// A card as people read it: with its reason, and under its parent's name if it has none.
pub(crate) fn present(store: &Store, mut card: Card) -> Result<Explained> {
    if card.label.is_none() {
        card.label = store.parent_label(&card)?;
    }

    Ok(card.into())
}

impl Workbench {
    /// Visits the matching cards, newest first, from the one that follows `after`.
    pub fn each_card(
        &self,
        query: &str,
        after: Option<DeliveryId>,
        limit: Option<u32>,
        job: &Job,
        mut visit: impl FnMut(Explained) -> Result<()>,
    ) -> Result<()> {
        let (query, store) = (self.search_for_page(query, after, limit, job)?, self.store_for(job)?);
        store.each_card(&query, Order::Arrival { after }, limit, |card| visit(present(&store, card)?))
    }

    pub fn count(&self, query: &str, job: &Job) -> Result<i64> {
        let (cards, texts) = parse_query(query)?.cards_and_texts();
        if texts.0.is_empty() {
            Ok(self.store_for(job)?.count(&cards)?)
        } else {
            Ok(self.read_through(&cards, texts, None, None, job)?.len() as i64)
        }
    }

    pub fn each_object(&self, visit: impl FnMut(LedgerObject) -> Result<()>) -> Result<()> {
        self.store()?.each_object(visit)
    }

    pub fn overview(&self) -> Result<Overview> {
        let store = self.store()?;
        let count = |query: &str| -> Result<i64> { Ok(store.count(&parse_query(query)?)?) };
        let counted = |view: View| {
            let query = parse_query(&view.query).ok().filter(|query| !query.is_slow());
            Ok(CountedView { count: query.map(|query| store.count(&query)).transpose()?, view })
        };
        let (runs, batches) = store.runs_and_batches()?;
        Ok(Overview {
            workspace: self.folder().display().to_string(),
            demo: self.is_demo()?,
            deliveries: count("")?,
            dead_letters: count("state:dead_letter")?,
            to_reconcile: count("state:reconcile")?,
            isolated: count("state:isolated")?,
            runs,
            batches,
            keys: store.keys()?.len(),
            views: store.views()?.into_iter().map(counted).collect::<Result<_>>()?,
        })
    }

    /// The fields of the query language, with the values that this workspace has for them.
    pub fn query_fields(&self) -> Result<Vec<QueryField>> {
        let store = self.store()?;
        let (shops, topics) = store.shops_and_topics(500)?;
        let mut fields = query::fields();
        for field in &mut fields {
            match field.name {
                "shop" => {
                    field.values = shops.iter().map(|shop| shop.trim_end_matches(".myshopify.com").into()).collect()
                }
                "topic" => field.values.clone_from(&topics),
                "key" => field.values = store.keys()?.into_iter().map(|key| key.label).collect(),
                _ => {}
            }
        }
        Ok(fields)
    }

    pub fn views(&self) -> Result<Vec<View>> {
        Ok(self.store()?.views()?)
    }

    pub fn view(&self, name: &str) -> Result<View> {
        let found = self.views()?.into_iter().find(|view| view.name == name);
        found.ok_or_else(|| Error::not_found("view", format!("“{name}”")))
    }

    /// Saves a query under a name, in place of any view that has it.
    pub fn save_view(&self, name: &str, query: &str) -> Result<View> {
        let view = View { name: required(name, "A view's name")?, query: required(query, "A view's query")? };
        parse_query(query)?;
        self.store()?.write(|writer| writer.save_view(&view))?;
        Ok(view)
    }

    pub fn remove_view(&self, name: &str) -> Result<View> {
        let view = self.view(name)?;
        self.store()?.write(|writer| writer.remove_view(name))?;
        Ok(view)
    }
}
