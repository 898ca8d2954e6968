//! The commands and their options.

use std::{ffi::OsString, path::PathBuf};

use clap::{
    Args, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use hookproof_core::{DeliveryId, query, vocabulary::Word};
use hookproof_workbench::{Result, Role, Workbench};

use crate::{
    batches::BatchCommand,
    desk::{DeadCommand, PullCommand},
    fixtures::FixturesCommand,
    handler::{self, Drill},
    health::HealthArgs,
    listen::Listen,
    outage::OutageCommand,
    privacy::{PrivacyCommand, Retention},
    reconcile::{ReconcileCommand, ShopCommand},
    sending::ForwardCommand,
    subscriptions::{GuardCommand, SubscriptionCommand},
};

/// Reads one of a closed set of words, and lists them in the help.
pub fn word<W: Word + Send + Sync>() -> impl TypedValueParser<Value = W> {
    PossibleValuesParser::new(W::names()).map(|name| W::named(&name).expect("clap has checked it"))
}

/// Inspect, replay and requeue Shopify webhooks.
#[derive(Parser)]
#[command(name = "hookproof", version, after_help = "Exit status: 0 for yes, 1 for no (a refusal too), 2 for trouble.")]
pub struct Arguments {
    /// The workspace's folder
    #[arg(long, global = true, env = "HOOKPROOF_WORKSPACE", value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Print one JSON document, or one for each line of a listing
    #[arg(long, global = true)]
    pub json: bool,
    /// Ask for a secret, and hold it in memory as a key until this command ends
    #[arg(long, global = true, value_name = "LABEL")]
    pub ask_key: Option<String>,
    #[command(subcommand)]
    pub command: Top,
}

impl Arguments {
    pub fn from_environment() -> Self {
        // No option here is a dash and a word, so `-sig:valid` is a query's negation. A space keeps clap off it.
        let shield = |argument: OsString| match argument.to_str() {
            Some(word) if word.len() > 2 && word.starts_with('-') && !word.starts_with("--") => {
                format!(" {word}").into()
            }
            _ => argument,
        };
        Self::parse_from(std::env::args_os().map(shield))
    }
}

#[derive(Subcommand)]
pub enum Top {
    #[command(flatten)]
    InWorkspace(Command),
    /// Prove why a signature fails; exits 1 if it is unexplained
    Diagnose(Diagnose),
    /// Print a handler that verifies correctly, for a framework
    Fix { framework: Option<String> },
    /// Save, edit and run fixture sets
    #[command(subcommand)]
    Fixtures(FixturesCommand),
    /// Send deliveries or fixtures to your test instance, and show what each does to its state
    Send(handler::Send),
    /// Find the bugs in your own endpoint; exits 1 if there are any
    Drill(Drill),
    /// Load an invented incident into a workspace of its own
    Demo,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum Command {
    /// Add, list, retire, revoke or remove keys
    #[command(subcommand)]
    Key(KeyCommand),
    /// Import deliveries from archives, queues' messages, captures, tables or logs
    Import(Import),
    /// Let an import's deliveries that have no signature or no key go on, on your word
    Vouch {
        import: i64,
        #[arg(long)]
        reason: String,
    },
    /// Rebuild the signed bytes of each mismatch that matches, and keep them as new deliveries
    Recover {
        #[command(flatten)]
        selection: Selection,
    },
    /// Receive deliveries over HTTP, and forward them if asked
    Listen(Listen),
    /// See, pause or give up what a listener forwards
    #[command(subcommand)]
    Forward(ForwardCommand),
    /// Import a queue's dead letters, and leave them in it
    #[command(subcommand)]
    Pull(PullCommand),
    /// Group, assign, annotate and resolve dead letters
    #[command(subcommand)]
    Dead(DeadCommand),
    /// Print a shell command that posts a delivery's exact bytes
    Curl {
        id: DeliveryId,
        #[arg(long, default_value = "http://127.0.0.1:3000")]
        url: String,
    },
    /// List deliveries, newest first
    #[command(after_help = query_help())]
    List {
        #[command(flatten)]
        selection: Selection,
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
        /// Print only how many match
        #[arg(long)]
        count: bool,
    },
    /// Show a delivery's state card and history
    Show {
        id: DeliveryId,
        #[command(flatten)]
        reveal: Reveal,
    },
    /// Compute a delivery's HMAC afresh with each key that covers its shop
    Verify { id: DeliveryId },
    /// Print a delivery's exact bytes, which is audited
    Body {
        id: DeliveryId,
        /// Indent JSON
        #[arg(long)]
        pretty: bool,
        #[arg(long, conflicts_with = "pretty")]
        hex: bool,
    },
    /// Set the order in which an object's deliveries were triggered against their arrival
    Timeline { id: DeliveryId },
    /// List what the ledger holds
    Objects,
    /// Compare the bodies of two deliveries
    Diff {
        before: DeliveryId,
        after: DeliveryId,
        #[arg(long)]
        side_by_side: bool,
        #[command(flatten)]
        reveal: Reveal,
    },
    /// Replay deliveries in a sandbox; nothing is sent and no card moves
    #[command(after_help = query_help())]
    Replay {
        #[command(flatten)]
        selection: Selection,
    },
    /// List, show, compare or remove replays
    #[command(subcommand)]
    Run(RunCommand),
    /// Make, approve, export and send requeue batches
    #[command(subcommand)]
    Batch(BatchCommand),
    /// Connect shops' Admin APIs, to read from
    #[command(subcommand)]
    Shop(ShopCommand),
    /// Compare the ledger with what Shopify has
    #[command(subcommand)]
    Reconcile(ReconcileCommand),
    /// Account for every event of an outage
    #[command(subcommand)]
    Outage(OutageCommand),
    /// Keep a register of subscriptions, and set it against what arrives
    #[command(subcommand)]
    Subscription(SubscriptionCommand),
    /// Tie the listener's addresses to shops
    #[command(subcommand)]
    Guard(GuardCommand),
    /// Chart receipt, queue, handling and consistency; exits 1 on an alert
    Health(HealthArgs),
    /// Meet Shopify's privacy requests
    #[command(subcommand)]
    Privacy(PrivacyCommand),
    /// Prune the bodies of old deliveries that ended well
    Retention(Retention),
    /// Drop the bodies of the receipts that no key has verified, to make room for more
    ClearUnverified {
        #[arg(long)]
        reason: String,
    },
    /// Write the workspace to one file, even while it is in use
    Backup { file: PathBuf },
    /// Take a backup in place of the workspace, without what has been erased since
    Restore {
        file: PathBuf,
        /// Even if the workspace holds deliveries; they are backed up first
        #[arg(long)]
        replace: bool,
    },
    /// Save queries under a name
    #[command(subcommand)]
    View(ViewCommand),
    /// Read or override the rule of a topic
    #[command(subcommand)]
    Rule(RuleCommand),
    /// Show or change the workspace's settings
    Config(ConfigChanges),
    /// List who decided what, when and why
    Audit {
        /// Only the lines that mention this
        text: Option<String>,
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Check each body against its digest, and the ledger against its deliveries
    Check,
    /// Make the ledger, the search index and the queue anew from the archive
    Rebuild,
}

#[derive(Args)]
pub struct Reveal {
    /// Show names, addresses and other personal values, which is audited
    #[arg(long = "reveal")]
    pub is_asked: bool,
}

impl Reveal {
    pub fn these(&self, ids: &[DeliveryId], bench: &Workbench) -> Result<()> {
        if self.is_asked { bench.reveal(ids) } else { Ok(()) }
    }
}

#[derive(Args)]
pub struct Import {
    /// Files or folders, or - for standard input; each is recognised by its content
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Take each delivery that states no outcome to have failed, as in a dead-letter queue
    #[arg(long)]
    pub as_dead_letters: bool,
    /// Vouch for those that have no signature or no key
    #[arg(long, value_name = "REASON")]
    pub vouch: Option<String>,
    /// Name a table's column by its title or number, as in body=payload
    #[arg(long = "column", value_name = "ROLE=COLUMN", value_parser = column)]
    pub columns: Vec<(Role, String)>,
}

fn column(text: &str) -> Result<(Role, String), String> {
    let named = text.split_once('=').and_then(|(role, column)| Some((Role::named(role)?, column.to_owned())));
    named.ok_or_else(|| format!("write ROLE=COLUMN, where ROLE is one of {}", Role::names().join(", ")))
}

#[derive(Args)]
pub struct Diagnose {
    /// A delivery's number, a file in any form that can be imported, or - for standard input
    #[arg(value_name = "ID|FILE")]
    pub subject: PathBuf,
    /// Also try the secret in this variable
    #[arg(long, value_name = "VAR")]
    pub key_env: Vec<String>,
    /// The digest that your app computed, to find what it really hashed
    #[arg(long, value_name = "TEXT")]
    pub app_digest: Option<String>,
    /// The X-Shopify-Hmac-Sha256 header, for a file that holds the body alone
    #[arg(long, value_name = "TEXT")]
    pub signature: Option<String>,
    /// Keep the recovered bytes as a new delivery, linked to the capture
    #[arg(long)]
    pub keep: bool,
    /// Show every difference
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub reveal: Reveal,
}

fn query_help() -> String {
    let fields =
        query::fields().into_iter().map(|field| format!("  {:10}{}\n", format!("{}:", field.name), field.help));
    format!(
        "A query is words that must all match, such as: state:dead_letter topic:orders/* -shop:north \"any text\"\n{}",
        fields.collect::<String>()
    )
}

#[derive(Args)]
pub struct Selection {
    query: Vec<String>,
    /// Start from a saved view
    #[arg(long, value_name = "NAME")]
    view: Option<String>,
}

impl Selection {
    /// Bare numbers are deliveries here, where taking one for free text could change many.
    pub fn numbers_or_text(mut self, bench: &Workbench) -> Result<String> {
        if !self.query.is_empty() && self.query.iter().all(|word| word.parse::<DeliveryId>().is_ok()) {
            self.query = vec![format!("delivery:{}", self.query.join(","))];
        }
        self.text(bench)
    }

    pub fn text(self, bench: &Workbench) -> Result<String> {
        let saved = self.view.map(|name| bench.view(&name)).transpose()?.map(|view| view.query);
        Ok([saved.unwrap_or_default(), query_of(&self.query)].join(" ").trim().to_owned())
    }
}

/// Joins arguments into a query. The shell has taken the quotes off `error:"connection refused"`, so they go back on.
pub fn query_of(arguments: &[String]) -> String {
    let requote = |argument: &String| {
        let (argument, words) = (argument.trim(), query::spans(argument));
        let is_phrase =
            words.len() > 1 && !argument.contains('"') && words[1..].iter().all(|word| word.field.is_none());
        match argument.split_once(':') {
            Some((field, phrase))
                if is_phrase && matches!(words[0].field, Some("error" | "order" | "key" | "owner")) =>
            {
                format!("{field}:\"{phrase}\"")
            }
            _ if is_phrase && words[0].field.is_none() && arguments.len() > 1 => format!("\"{argument}\""),
            _ => argument.to_owned(),
        }
    };
    arguments.iter().map(requote).collect::<Vec<_>>().join(" ")
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Add a key. Its secret is asked for, or read from standard input, and goes into the keychain
    Add {
        label: String,
        /// Read the secret from this variable each time; only the name is stored
        #[arg(long, value_name = "VAR")]
        env: Option<String>,
        /// A shop that it signs for [default: every *.myshopify.com shop]
        #[arg(long = "shop", value_name = "DOMAIN")]
        shops: Vec<String>,
    },
    List,
    /// Accept nothing new with a key; its past verdicts stand
    Retire(KeyEnding),
    /// Mark a key as exposed: it accepts nothing new, and its past verdicts are flagged
    Revoke(KeyEnding),
    /// Forget a key and delete its keychain entry
    Remove {
        label: String,
    },
}

#[derive(Args)]
pub struct KeyEnding {
    pub label: String,
    #[arg(long)]
    pub reason: Option<String>,
}

#[derive(Subcommand)]
pub enum RunCommand {
    List,
    /// Show each delivery's decisions, planned effects and changes
    Show {
        run: i64,
        #[command(flatten)]
        reveal: Reveal,
    },
    /// Show where two runs differ; exits 1 if they do
    Compare {
        first: i64,
        second: i64,
    },
    Remove {
        run: i64,
    },
}

#[derive(Subcommand)]
pub enum ViewCommand {
    Save {
        name: String,
        #[arg(required = true)]
        query: Vec<String>,
    },
    List,
    Remove {
        name: String,
    },
}

#[derive(Subcommand)]
pub enum RuleCommand {
    List,
    /// Print a topic's rule as a rules file
    Show {
        topic: String,
    },
    /// Override rules from a rules file, and judge isolated deliveries again
    Set {
        file: PathBuf,
        #[arg(long)]
        reason: Option<String>,
    },
    /// Replay under a rules file without saving it, and show what it changes
    Try {
        file: PathBuf,
        #[command(flatten)]
        selection: Selection,
    },
    /// Go back to the shipped rule
    Reset {
        topic: String,
        #[arg(long)]
        reason: Option<String>,
    },
}

#[derive(Args)]
pub struct ConfigChanges {
    /// Who approves here; empty for the system's user
    #[arg(long)]
    pub name: Option<String>,
    /// The listener's port
    #[arg(long)]
    pub port: Option<u16>,
    /// Store this header's value from now on
    #[arg(long, value_name = "NAME")]
    pub keep_header: Vec<String>,
    /// Undo --keep-header
    #[arg(long, value_name = "NAME")]
    pub drop_header: Vec<String>,
}
