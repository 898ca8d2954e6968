//! A copy-on-write layer over a ledger. What lies beneath can only be read.

use std::collections::{BTreeMap, HashMap};

use crate::{
    DeliveryId,
    dedup::{Progress, Seen},
    digest::{Digest, Token},
    judge::{Ledger, ReadLedger},
    payload::ObjectRef,
    version::ObjectState,
};

pub struct Sandbox<Base> {
    pub base: Base,
    seen: BTreeMap<([u64; 2], u64), (DeliveryId, Progress)>,
    objects: HashMap<Token, ObjectState>,
}

fn object_token(shop: &str, object: &ObjectRef) -> Token {
    Digest::of_parts([shop, &object.kind, &object.id]).prefix()
}

/// Numbers compare several times faster than bytes.
fn halves(identity: &Token) -> [u64; 2] {
    let whole = u128::from_le_bytes(*identity);
    [whole as u64, (whole >> 64) as u64]
}

fn body_token(body: &Digest) -> u64 {
    u64::from_le_bytes(body.prefix())
}

impl<Base> Sandbox<Base> {
    pub fn over(base: Base) -> Self {
        Self { base, seen: BTreeMap::new(), objects: HashMap::new() }
    }
}

impl<Base: ReadLedger> ReadLedger for Sandbox<Base> {
    type Error = Base::Error;

    fn seen(&mut self, identity: &Token, body: &Digest) -> Result<Seen, Self::Error> {
        let mut seen = self.base.seen(identity, body)?;
        for ((_, other), (first, progress)) in self.seen.range((halves(identity), 0)..=(halves(identity), u64::MAX)) {
            seen.add(*first, *progress, *other == body_token(body));
        }
        Ok(seen)
    }

    fn object(&mut self, shop: &str, object: &ObjectRef) -> Result<ObjectState, Self::Error> {
        match self.objects.get(&object_token(shop, object)) {
            Some(state) => Ok(state.clone()),
            None => self.base.object(shop, object),
        }
    }
}

impl<Base: ReadLedger> Ledger for Sandbox<Base> {
    fn put_seen(
        &mut self,
        identity: &Token,
        body: &Digest,
        first: DeliveryId,
        progress: Progress,
    ) -> Result<(), Self::Error> {
        self.seen.insert((halves(identity), body_token(body)), (first, progress));
        Ok(())
    }

    fn put_object(&mut self, shop: &str, object: &ObjectRef, mut state: ObjectState) -> Result<(), Self::Error> {
        state.0.shrink_to_fit();
        self.objects.insert(object_token(shop, object), state);
        Ok(())
    }
}
