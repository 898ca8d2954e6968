//! Each check, what it asks of an app, and how to mend one that fails it.

crate::words! {
    Check {
        Accepts = 1 "accepts",
        WrongSignature = 2 "wrong_signature",
        NoSignature = 3 "no_signature",
        ForgeryInert = 4 "forgery_changes_nothing",
        RawBytes = 5 "raw_bytes",
        SplitCharacter = 6 "split_character",
        LargeBody = 7 "large_body",
        LowerCase = 8 "lower_case_headers",
        Duplicate = 9 "duplicate",
        Simultaneous = 10 "simultaneous_duplicates",
        ForgedId = 11 "forgery_keeps_id_free",
        SecondShop = 12 "second_shop",
        OutOfOrder = 13 "out_of_order",
        Offsets = 14 "utc_offsets",
        Deleted = 15 "update_after_delete",
        LargeIds = 16 "large_ids",
    }
}

/// What is asked, and the fix.
pub fn advice(check: Check) -> (&'static str, &'static str) {
    match check {
        Check::Accepts => (
            "A valid delivery gets 2xx within 5 s",
            "Store the delivery, answer 200, and do slow work afterwards. Shopify follows no redirect, so subscribe the final address. If it answers 401, check that it has this key, and hashes the raw bytes.",
        ),
        Check::WrongSignature => (
            "A wrong signature gets 401",
            "Verify before anything else, on every route, and answer 401. Compare lengths first: timingSafeEqual throws when they differ.",
        ),
        Check::NoSignature => (
            "A missing signature gets 401",
            "Treat a missing X-Shopify-Hmac-Sha256 header as a wrong one, and answer 401.",
        ),
        Check::ForgeryInert => {
            ("A forgery changes nothing", "Read and write nothing until the signature has been verified.")
        }
        Check::RawBytes => (
            "The signature is checked on the raw bytes",
            "Hash the bytes as they came, never JSON that was parsed and written again. `hookproof fix` prints a handler for your framework.",
        ),
        Check::SplitCharacter => (
            "A character may be split between two TCP writes",
            "Collect the body as bytes and join them before decoding. `body += chunk` decodes each chunk alone.",
        ),
        Check::LargeBody => (
            "A body over 100 KB is taken",
            "Raise the body limit of this route. Express's is 100 KB, and a large order is more.",
        ),
        Check::LowerCase => (
            "Header names may be in lower case",
            "Look headers up without regard to case: HTTP/2 and most proxies lower them.",
        ),
        Check::Duplicate => (
            "A duplicate gets 2xx and acts once",
            "Record the shop, topic and X-Shopify-Webhook-Id under a unique index, in the same transaction as the work, and answer a repeat with 200.",
        ),
        Check::Simultaneous => (
            "Simultaneous duplicates act once",
            "Claim the id with one insert under a unique index. Looking it up first and inserting later lets two requests through.",
        ),
        Check::ForgedId => (
            "A forgery does not use up the real delivery's id",
            "Record a webhook id only after the signature has been verified.",
        ),
        Check::SecondShop => (
            "The same ids in a second shop are not dropped",
            "Put the shop in every key: of the duplicate check, and of the objects.",
        ),
        Check::OutOfOrder => (
            "An older event does not overwrite a newer one",
            "Keep each object's updated_at, and write only when the payload's is later. Shopify keeps no order.",
        ),
        Check::Offsets => (
            "Times are compared across UTC offsets",
            "Parse updated_at to an instant before comparing. As text, 14:00+02:00 sorts after 07:01-05:00, which is later.",
        ),
        Check::Deleted => (
            "An update does not revive a deleted object",
            "Keep a tombstone for each deleted id, and ignore what comes for it afterwards.",
        ),
        Check::LargeIds => (
            "Neighbouring ids above 2^53 stay apart",
            "Keep ids as text: take them from admin_graphql_api_id, or use a parser that keeps digits. JSON.parse rounds them.",
        ),
    }
}
