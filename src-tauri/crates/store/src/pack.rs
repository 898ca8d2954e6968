//! A delivery's URL, headers and body as one compressed, checksummed frame.
//!
//! The dictionary holds Shopify's field and header names, with entropy tables from the demo incident. It has nothing
//! of any user's, so it outlives no erasure. Stored frames need its exact bytes: a better one gets a new [`FORMAT`]
//! and a file beside it.

use std::{borrow::Cow, cell::RefCell, sync::LazyLock};

use hookproof_core::{
    capture::{Capture, Channel, Layer},
    headers::Header,
    message::Message,
    vocabulary::Word,
};
use serde::{Deserialize, Serialize};
use zstd::{
    bulk::{Compressor, Decompressor},
    dict::{DecoderDictionary, EncoderDictionary},
};

pub(crate) const DICTIONARY: &[u8] = include_bytes!("../dictionary-1.zdict");
/// The byte before each frame.
const FORMAT: u8 = 1;
const LEVEL: i32 = 3;
/// More than any delivery unpacks to, so that a damaged length cannot ask for all memory.
const UNPACKED_LIMIT: u64 = 128 << 20;

static FOR_PACKING: LazyLock<EncoderDictionary> = LazyLock::new(|| EncoderDictionary::copy(DICTIONARY, LEVEL));
static FOR_UNPACKING: LazyLock<DecoderDictionary> = LazyLock::new(|| DecoderDictionary::copy(DICTIONARY));

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new({
        let mut compressor = Compressor::with_prepared_dictionary(&FOR_PACKING).expect("the dictionary is valid");
        compressor.include_checksum(true).and_then(|()| compressor.include_dictid(false)).expect("zstd has these");
        compressor
    });
    static DECOMPRESSOR: RefCell<Decompressor<'static>> =
        RefCell::new(Decompressor::with_prepared_dictionary(&FOR_UNPACKING).expect("the dictionary is valid"));
}

/// What comes before the body, in postcard's stable encoding.
#[derive(Serialize, Deserialize)]
struct Head<'a> {
    url: Option<Cow<'a, str>>,
    channel: Option<u8>,
    headers: Vec<(Cow<'a, str>, Option<Cow<'a, str>>)>,
    has_body: bool,
    parsed: bool,
    envelope: Vec<(String, Vec<(String, String)>)>,
    message: Option<Box<Message>>,
    tenant: Option<String>,
    error: Option<Cow<'a, str>>,
}

#[derive(Default)]
pub struct Packed {
    pub frame: Vec<u8>,
    pub sieve: Vec<u8>,
}

pub fn pack(capture: &Capture) -> Packed {
    let headers = capture.headers.iter().map(|header| (Cow::from(&header.name), header.value.as_ref().map(Cow::from)));
    let head = Head {
        url: capture.url.as_ref().map(Cow::from),
        channel: capture.channel.map(Word::code),
        headers: headers.collect(),
        has_body: capture.body.is_some(),
        parsed: capture.parsed,
        envelope: capture.envelope.iter().map(|layer| (layer.form.clone(), layer.fields.clone())).collect(),
        message: capture.message.clone(),
        tenant: capture.tenant.clone(),
        error: capture.error.as_ref().map(Cow::from),
    };
    let body = capture.body.as_deref().unwrap_or_default();
    let mut plain = postcard::to_extend(&head, Vec::with_capacity(1024 + body.len())).expect("a head is plain data");
    plain.extend_from_slice(body);
    let frame = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(&plain)).expect("zstd sized the buffer");
    let frame = [&[FORMAT][..], &frame].concat();
    Packed { sieve: crate::sieve::of(&plain, frame.len()), frame }
}

/// The head and the body, uncompressed; nothing if the frame is damaged.
pub(crate) fn plain(packed: &[u8]) -> Option<Vec<u8>> {
    let frame = packed.strip_prefix(&[FORMAT])?;
    let length = zstd::zstd_safe::get_frame_content_size(frame).ok()?.filter(|length| *length <= UNPACKED_LIMIT)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(frame, length as usize)).ok()
}

/// The parts of a capture that [`pack`] keeps; nothing if the frame is damaged.
pub fn unpack(packed: &[u8]) -> Option<Capture> {
    let mut plain = plain(packed)?;
    let (head, body): (Head, _) = postcard::take_from_bytes(&plain).ok()?;
    let body_start = plain.len() - body.len();
    plain.drain(..body_start);
    let header =
        |(name, value): (Cow<str>, Option<Cow<str>>)| Header { name: name.into(), value: value.map(Cow::into) };
    Some(Capture {
        url: head.url.map(Cow::into),
        channel: head.channel.and_then(Channel::coded),
        headers: head.headers.into_iter().map(header).collect(),
        body: head.has_body.then_some(plain),
        parsed: head.parsed,
        envelope: head.envelope.into_iter().map(|(form, fields)| Layer { form, fields }).collect(),
        message: head.message,
        tenant: head.tenant,
        error: head.error.map(Cow::into),
        ..Capture::default()
    })
}

/// A delivery's capture, put together from its card and its frame.
pub fn restore(card: &hookproof_core::card::Card, packed: &[u8]) -> Option<Capture> {
    Some(Capture {
        reference: card.reference.clone(),
        received_at: card.received_at,
        succeeded: card.outcome == hookproof_core::capture::Outcome::Succeeded,

        reply_status: card.reply_status,
        attempts: card.attempts,
        ..unpack(packed)?
    })
}
