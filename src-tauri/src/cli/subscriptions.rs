//! `subscription` and `guard`.

use std::path::PathBuf;

use clap::Subcommand;
use hookproof_core::{explain::count, subscription::Concern};
use hookproof_workbench::{
    Result, Workbench,
    guard::GuardChange,
    subscriptions::{Register, Registration, TypedSubscription},
};

use crate::{
    Answer, cards,
    output::{Output, WARY, clock, or_dash, plain, quiet, styled},
    progress::watched,
};

#[derive(Subcommand)]
pub enum SubscriptionCommand {
    /// Show each against what has arrived; exits 1 if anything is amiss
    List,
    /// Read a shopify.app.toml. What is no longer in it is marked as removed
    Read {
        file: PathBuf,
        /// [default: the NAME of shopify.app.NAME.toml, or "default"]
        #[arg(long)]
        environment: Option<String>,
    },
    /// Read those that the app has made by API in a connected shop
    Fetch {
        shop: String,
        #[arg(long)]
        environment: Option<String>,
    },
    Add {
        topic: String,
        address: String,
        #[arg(long, value_name = "VERSION")]
        api_version: Option<String>,
        /// [default: every shop]
        #[arg(long, value_name = "DOMAIN")]
        shop: Option<String>,
        #[arg(long)]
        environment: Option<String>,
        #[arg(long)]
        owner: Option<String>,
    },
    /// Say who owns one
    Own {
        id: i64,
        owner: String,
    },
    Remove {
        id: i64,
    },
}

#[derive(Subcommand)]
pub enum GuardCommand {
    Show,
    /// Have the listener's address name the shop, as in /webhooks/{tenant} or ?shop={tenant}
    On {
        pattern: String,
    },
    Off,
    /// Give a shop a tenant other than its own name
    Tie {
        tenant: String,
        shop: String,
    },
    Untie {
        shop: String,
    },
}

fn concern(out: &mut Output, concern: &Concern) -> Result<()> {
    out.line([styled(concern.trouble, WARY), plain(&concern.text), quiet(concern.first)])
}

fn list(out: &mut Output, Register { subscriptions, strays }: &Register) -> Result<()> {
    let titles =
        ["ID", "TOPIC", "SHOP", "VERSION", "ADDRESS", "ENVIRONMENT", "SOURCE", "OWNER", "LAST RECEIPT", "LAST ERROR"];
    out.listing(subscriptions, titles, |line| {
        let own = &line.subscription;
        [
            plain(own.id),
            plain(&own.topic),
            cards::shop(own.shop.as_deref()),
            or_dash(own.api_version.as_ref()),
            plain(&own.address),
            plain(&own.environment),
            if own.removed_at.is_some() { styled("removed", WARY) } else { plain(own.source) },
            or_dash(own.owner.as_ref()),
            or_dash(line.last_receipt.map(clock)),
            or_dash(line.last_error.as_ref()),
        ]
    })?;
    subscriptions.iter().flat_map(|line| &line.concerns).chain(strays).try_for_each(|one| concern(out, one))
}

pub fn run(command: SubscriptionCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let tell = |out: &mut Output, read: Registration| out.tell(&read, read.sentence());
    match command {
        SubscriptionCommand::List => {
            let register = watched(|job| bench.register(job))?;
            out.put(&register, list)?;
            return Ok(register.strays.is_empty() && register.subscriptions.iter().all(|line| line.concerns.is_empty()));
        }
        SubscriptionCommand::Read { file, environment } => {
            tell(out, bench.read_subscriptions_file(&file, environment.as_deref())?)
        }
        SubscriptionCommand::Fetch { shop, environment } => {
            tell(out, watched(|job| bench.fetch_subscriptions(&shop, environment.as_deref(), job))?)
        }
        SubscriptionCommand::Add { topic, address, api_version, shop, environment, owner } => {
            let added =
                bench.add_subscription(&TypedSubscription { topic, address, api_version, shop, environment, owner })?;
            out.tell(&added, format!("Added subscription {}.", added.id))
        }
        SubscriptionCommand::Own { id, owner } => out.tell(&bench.own_subscription(id, &owner)?, "Saved."),
        SubscriptionCommand::Remove { id } => {
            out.tell(&bench.remove_subscription(id)?, format!("Removed subscription {id}."))
        }
    }?;
    Ok(true)
}

pub fn guard(command: GuardCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let change = match command {
        GuardCommand::Show => None,
        GuardCommand::On { pattern } => Some(GuardChange::On { pattern }),
        GuardCommand::Off => Some(GuardChange::Off),
        GuardCommand::Tie { tenant, shop } => Some(GuardChange::Tie { tenant, shop }),
        GuardCommand::Untie { shop } => Some(GuardChange::Untie { shop }),
    };
    let again = change.map_or(Ok(0), |change| watched(|job| bench.change_guard(change, job)))?;
    out.put(&bench.settings()?.guard, |out, guard| {
        out.say(
            guard
                .pattern
                .as_ref()
                .map_or("The guard is off.".into(), |pattern| format!("The guard is on, at {pattern}")),
        )?;
        guard.shops.values().try_for_each(|shop| out.say(format!("{shop} has a tenant of its own.")))?;
        if again > 0 {
            out.say(format!("{} judged again.", count(again, "isolated delivery was", "isolated deliveries were")))
        } else {
            Ok(())
        }
    })?;
    Ok(true)
}
