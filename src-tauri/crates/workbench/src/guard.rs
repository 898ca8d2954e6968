//! Turning the tenant guard on and off, and tying tenants to shops.

use hookproof_core::tenant::{Guard, PLACEHOLDER, mark};
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Settings, Workbench,
    bench::{log, required},
    keys::shop_domain,
};

#[derive(Deserialize, TS)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum GuardChange {
    On { pattern: String },
    Off,
    Tie { tenant: String, shop: String },
    Untie { shop: String },
}

impl Workbench {
    /// What the guard has isolated is judged again by the new ties. Gives how many of those it now lets through.
    pub fn change_guard(&self, change: GuardChange, job: &Job) -> Result<u64> {
        self.store()?.write(|writer| {
            let settings = writer.settings()?;
            let mut guard = settings.guard.clone();
            let what = match &change {
                GuardChange::On { pattern } if !Guard::is_pattern(pattern.trim()) => {
                    let next = format!(
                        "Write a path such as /webhooks/{PLACEHOLDER}, or a query such as ?shop={PLACEHOLDER}."
                    );
                    return Err(Error::new(
                        Code::BadInput,
                        format!("“{pattern}” does not say where the tenant stands."),
                    )
                    .then(next));
                }
                GuardChange::On { pattern } => format!("on, at {}", guard.pattern.insert(pattern.trim().into())),
                GuardChange::Off => guard
                    .pattern
                    .take()
                    .map(|_| "off".into())
                    .ok_or_else(|| Error::new(Code::Refused, "The guard is off."))?,
                GuardChange::Tie { tenant, shop } => {
                    let shop = shop_domain(shop)?;
                    guard.shops.insert(mark(&required(tenant, "The tenant")?), shop.clone());
                    format!("a tenant tied to {shop}")
                }
                GuardChange::Untie { shop } => {
                    let shop = shop_domain(shop)?;
                    guard
                        .shops
                        .extract_if(.., |_, tied| *tied == shop)
                        .last()
                        .ok_or_else(|| Error::not_found("tenant tied to", &shop))?;
                    format!("{shop} untied")
                }
            };
            writer.save_settings(&Settings { guard, ..settings })?;
            writer.set_untried_rules(true)?;
            log(writer, "guard.change", what, None)
        })?;
        self.catch_up(job)
    }
}
