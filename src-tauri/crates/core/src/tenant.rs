//! The tenant guard: the listener's address names a shop, and a delivery must be for that shop. One key signs for all of
//! an app's shops and no header is signed, so this is what keeps one shop's deliveries from being sent as another's.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{digest::Digest, envelope::shop_handle, failure::FailureClass};

pub const PLACEHOLDER: &str = "{tenant}";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Guard {
    /// A path such as `/webhooks/{tenant}`, or a query such as `?shop={tenant}`. Absent when the guard is off.
    pub pattern: Option<String>,
    /// The shop of each tenant that is not called by its shop's name, by the tenant's [`mark`].
    pub shops: BTreeMap<String, String>,
}

/// What is stored for a tenant, which may be as good as a secret.
pub fn mark(tenant: &str) -> String {
    Digest::of_parts(["tenant", &tenant.trim().to_lowercase()]).to_string()[..32].into()
}

impl Guard {
    pub fn is_pattern(pattern: &str) -> bool {
        let is_query = pattern
            .strip_prefix('?')
            .and_then(|rest| rest.strip_suffix(PLACEHOLDER))
            .is_some_and(|name| name.len() > 1 && name.ends_with('='));
        let is_path = pattern.starts_with('/')
            && !pattern.contains('?')
            && pattern.split('/').filter(|part| *part == PLACEHOLDER).count() == 1;
        is_query || is_path
    }

    /// The mark of the tenant that a request's path and query name, or an empty text if they name none or several.
    /// Nothing while the guard is off.
    pub fn claim(&self, path: &str, query: &str) -> Option<String> {
        let pattern = self.pattern.as_deref()?;
        let named: Vec<_> = match pattern.strip_prefix('?').and_then(|rest| rest.strip_suffix(PLACEHOLDER)) {
            Some(name) => query.split('&').filter_map(|pair| pair.strip_prefix(name)).collect(),
            None => {
                let parts =
                    || pattern.trim_end_matches('/').split('/').zip(path.split('/').chain(std::iter::repeat("")));
                let fits = parts().all(|(wanted, part)| wanted == PLACEHOLDER || wanted == part);
                parts().filter(|(wanted, _)| fits && *wanted == PLACEHOLDER).map(|(_, part)| part).collect()
            }
        };
        Some(match named[..] {
            [tenant] if !tenant.is_empty() => mark(&percent_decode_str(tenant).decode_utf8_lossy()),
            _ => String::new(),
        })
    }

    pub fn objection(&self, claim: &str, shop: &str) -> Option<FailureClass> {
        let is_own = match self.shops.get(claim) {
            Some(tied) => tied == shop,
            // A shop that has a tenant of its own is not reached by its name, which anyone can guess.
            None => {
                !self.shops.values().any(|tied| tied == shop)
                    && [Some(shop), shop_handle(shop)].into_iter().flatten().any(|name| mark(name) == claim)
            }
        };
        (!is_own).then_some(if claim.is_empty() { FailureClass::NoTenant } else { FailureClass::WrongTenant })
    }
}
