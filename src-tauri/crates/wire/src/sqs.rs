//! An SQS queue, with the usual AWS credential chain.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use aws_config::{Region, retry::RetryConfig, timeout::TimeoutConfig};
use aws_sdk_sqs::{
    Client,
    config::http::HttpResponse,
    error::{ProvideErrorMetadata, SdkError},
    primitives::Blob,
    types::{
        ChangeMessageVisibilityBatchRequestEntry, Message, MessageAttributeValue, MessageSystemAttributeName,
        QueueAttributeName,
    },
};
use base64::prelude::{BASE64_STANDARD, Engine};
use hookproof_core::{attempt::Answer, explain::count, failure::FailureClass};
use hookproof_formats::parcel::{Packing, Parcel, SQS_ENTRIES};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::{
    Error, Result, Sink, root_cause,
    target::{self, A_QUEUE},
};

/// Receives under way at once.
const RECEIVERS: usize = 8;
/// SQS shows a message only by hiding it, and hides about 120,000 at most.
const MOST_HIDDEN: usize = 100_000;

pub struct Sqs {
    client: Client,
    url: String,
    attributes: HashMap<QueueAttributeName, String>,
}

fn describe<E: ProvideErrorMetadata + std::error::Error + 'static>(error: &SdkError<E, HttpResponse>) -> String {
    match (error.code(), error.message()) {
        (Some(code), Some(message)) => format!("{code}: {message}"),
        _ => root_cause(error),
    }
}

fn trouble<E: ProvideErrorMetadata + std::error::Error + 'static>(error: SdkError<E, HttpResponse>) -> Error {
    Error::Unreachable(format!("SQS cannot be used: {}.", describe(&error).trim_end_matches('.')))
}

/// As the AWS command line prints it.
fn as_json(message: &Message) -> Value {
    let system = message.attributes().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    let own = message.message_attributes().into_iter().flatten().map(|(name, value)| {
        let binary = value.binary_value().map(|bytes| BASE64_STANDARD.encode(bytes));
        (name, json!({ "DataType": value.data_type(), "StringValue": value.string_value(), "BinaryValue": binary }))
    });
    json!({
        "MessageId": message.message_id(),
        "Body": message.body(),
        "Attributes": system.collect::<BTreeMap<_, _>>(),
        "MessageAttributes": own.collect::<BTreeMap<_, _>>(),
    })
}

impl Sqs {
    pub async fn open(url: &str, profile: Option<&str>) -> Result<Self> {
        let url = target::parse(url, A_QUEUE)?;
        let labels: Vec<_> = url.host_str().unwrap_or_default().split('.').collect();
        let in_host = labels.windows(3).find(|labels| labels[0].starts_with("sqs")).map(|labels| labels[1].to_owned());
        let region = in_host.or_else(|| std::env::var("AWS_REGION").ok()).unwrap_or("us-east-1".into());
        let timeouts = TimeoutConfig::builder().operation_attempt_timeout(Duration::from_secs(30)).build();
        let mut loader = aws_config::from_env().region(Region::new(region)).timeout_config(timeouts);
        if let Some(profile) = profile.filter(|profile| !profile.is_empty()) {
            loader = loader.profile_name(profile);
        }
        let config =
            aws_sdk_sqs::config::Builder::from(&loader.load().await).endpoint_url(url.origin().ascii_serialization());
        let client = Client::from_conf(config.build());
        let asked =
            client.get_queue_attributes().queue_url(url.as_str()).attribute_names(QueueAttributeName::All).send();
        Ok(Self { attributes: asked.await.map_err(trouble)?.attributes.unwrap_or_default(), client, url: url.into() })
    }

    /// Refuses a dead-letter queue, where a message would be acknowledged and never handled.
    pub async fn for_sending(self) -> Result<Self> {
        // Not everyone who may send may ask this.
        let sources = self.client.list_dead_letter_source_queues().queue_url(&self.url).send().await.ok();
        match sources.as_ref().and_then(|sources| sources.queue_urls().first()) {
            Some(source) => {
                Err(Error::Refused(format!("That is the dead-letter queue of {source}. Send to that one.")))
            }
            None => Ok(self),
        }
    }

    pub async fn pull(&self, sink: Sink<'_>) -> Result<Vec<String>> {
        if self.attributes.get(&QueueAttributeName::RedrivePolicy).is_some_and(|policy| !policy.is_empty()) {
            let why = "This queue has a dead-letter queue of its own, and each look at a message brings it nearer to that. \
                       Pull from the dead-letter queue.";
            return Err(Error::Refused(why.into()));
        }
        let number = |name| self.attributes.get(&name).and_then(|number| number.parse::<usize>().ok()).unwrap_or(0);
        let visible = number(QueueAttributeName::ApproximateNumberOfMessages);
        let expected = visible + number(QueueAttributeName::ApproximateNumberOfMessagesNotVisible);
        let mut handles = HashMap::new();
        // If this process dies, the messages come back by themselves after this long.
        let received = self.receive_all(30 + visible.min(MOST_HIDDEN) as i32 / 100, &mut handles, sink).await;
        let (seen, still_hidden) = (handles.len(), self.show_again(handles.into_values().collect()).await);
        received?;
        let unseen = format!(
            "{} could not be seen. SQS shows nothing that another reader holds, only the first messages of a FIFO \
             group, and 100,000 at most.",
            count(expected.saturating_sub(seen), "message", "messages")
        );
        let hidden = format!("{} hidden for a few minutes.", count(still_hidden, "message stays", "messages stay"));
        Ok([(seen < expected).then_some(unseen), (still_hidden > 0).then_some(hidden)].into_iter().flatten().collect())
    }

    /// Notes each message's receipt handle in `handles`, even when it fails, so that all can be shown again.
    async fn receive_all(&self, hidden_for: i32, handles: &mut HashMap<String, String>, sink: Sink<'_>) -> Result<()> {
        let receive = (self.client.receive_message().queue_url(&self.url))
            .max_number_of_messages(SQS_ENTRIES as i32)
            .visibility_timeout(hidden_for)
            .wait_time_seconds(1)
            .message_attribute_names("All")
            .message_system_attribute_names(MessageSystemAttributeName::All);
        let (mut before, mut outcome) = (usize::MAX, Ok(()));
        while outcome.is_ok() && handles.len() != before && handles.len() < MOST_HIDDEN {
            before = handles.len();
            for received in (0..RECEIVERS).map(|_| receive.clone().send()).collect::<JoinSet<_>>().join_all().await {
                let messages = received.map(|received| received.messages.unwrap_or_default()).unwrap_or_else(|error| {
                    outcome = Err(trouble(error));
                    Vec::new()
                });
                for message in messages {
                    let (id, handle) =
                        (message.message_id().unwrap_or_default(), message.receipt_handle().unwrap_or_default());
                    if handles.insert(id.into(), handle.into()).is_none() && outcome.is_ok() {
                        outcome = sink(&as_json(&message)).map_err(Error::from);
                    }
                }
            }
        }
        outcome
    }

    /// Gives how many could not be.
    async fn show_again(&self, handles: Vec<String>) -> usize {
        let show = |handles: &[String]| {
            let entry = |(place, handle): (usize, &String)| {
                let entry = ChangeMessageVisibilityBatchRequestEntry::builder().id(place.to_string());
                entry.receipt_handle(handle).visibility_timeout(0).build().ok()
            };
            let entries = handles.iter().enumerate().filter_map(entry).collect();
            self.client.change_message_visibility_batch().queue_url(&self.url).set_entries(Some(entries)).send()
        };
        let mut shown = 0;
        for round in handles.chunks(SQS_ENTRIES * RECEIVERS) {
            let results = round.chunks(SQS_ENTRIES).map(show).collect::<JoinSet<_>>().join_all().await;
            shown += results.into_iter().flatten().map(|result| result.successful.len()).sum::<usize>();
        }
        handles.len().saturating_sub(shown)
    }

    /// One message for each call, so that no entry can fail inside a reply that says 200.
    pub async fn send(&self, parcel: &Parcel, packing: Packing) -> Answer {
        let entry = match parcel.as_sqs(packing, Some(self.url.ends_with(".fifo"))) {
            Ok(entry) => entry,
            Err(why) => return Answer::new(Some(FailureClass::Rejected), &why),
        };
        let attributes = entry.message_attributes.into_iter().filter_map(|attribute| {
            let value = MessageAttributeValue::builder().data_type(&attribute.data_type);
            let value = match attribute.data_type.starts_with("Binary") {
                true => value.binary_value(Blob::new(BASE64_STANDARD.decode(attribute.value).ok()?)),
                false => value.string_value(attribute.value),
            };
            Some((attribute.name, value.build().ok()?))
        });
        let request = (self.client.send_message().queue_url(&self.url))
            .message_body(entry.message_body)
            .set_message_attributes(Some(attributes.collect()).filter(|all: &HashMap<_, _>| !all.is_empty()))
            .set_message_group_id(entry.message_group_id)
            .set_message_deduplication_id(entry.message_deduplication_id);
        // The sender retries, and records each attempt.
        let once = aws_sdk_sqs::config::Builder::default().retry_config(RetryConfig::disabled());
        let error = match request.customize().config_override(once).send().await {
            Ok(sent) => {
                return Answer::new(None, &format!("queued as message {}", sent.message_id().unwrap_or_default()));
            }
            Err(error) => error,
        };
        let never_connected = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source())
            .any(|cause| cause.to_string().contains("connect error") || cause.to_string().contains("dns error"));
        let class = match error.raw_response().map(|response| response.status().as_u16()) {
            _ if error.code().is_some_and(|code| code.contains("Throttl")) => FailureClass::RateLimited,
            Some(400..500) => FailureClass::Rejected,
            _ if never_connected => FailureClass::Unavailable,
            _ => FailureClass::Timeout,
        };
        Answer::new(Some(class), &describe(&error))
    }
}
