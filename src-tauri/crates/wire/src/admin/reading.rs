//! Asks for objects, and puts what Shopify says of them in the words that webhooks use.

use hookproof_core::{
    payload::{ObjectRef, split_gid},
    reconcile::{Observation, Resource, Sighting},
    time::{DAY, Timestamp},
};
use serde_json::{Value, json};

use super::{Admin, Failure, Reply, Result, code_of, message_of};

type Cancel<'a> = &'a dyn Fn() -> bool;

pub struct Scopes(Vec<String>);

impl Scopes {
    pub fn can_read(&self, what: &str) -> bool {
        self.0.iter().any(|scope| scope.strip_prefix("read_").or(scope.strip_prefix("write_")) == Some(what))
    }
}

pub struct Page<T> {
    pub items: Vec<T>,
    /// Absent on the last page.
    pub cursor: Option<String>,
    /// The query's name and its search.
    pub source: String,
}

fn bare(gid: &Value) -> Option<String> {
    Some(split_gid(gid.as_str()?)?.1.split('?').next()?.to_owned())
}

fn time(value: &Value) -> Option<Timestamp> {
    Timestamp::parse(value.as_str()?)
}

fn lower(value: &Value) -> Value {
    value.as_str().map(str::to_lowercase).into()
}

fn tags(node: &Value) -> String {
    node["tags"].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
}

fn found(
    kind: &str,
    id: String,
    parent: Option<&ObjectRef>,
    label: &Value,
    version: &Value,
    fields: Value,
) -> Observation {
    let sighting = Sighting::Found { fields: fields.to_string(), updated_at: time(version) };
    Observation {
        object: ObjectRef { kind: kind.into(), id },
        parent: parent.cloned(),
        label: label.as_str().map(String::from),
        sighting,
    }
}

/// The object itself, and then its refunds and fulfilments.
fn observe(resource: Resource, node: &Value) -> Option<Vec<Observation>> {
    let (kind, at) = (resource.to_string(), node.get("updatedAt")?);
    let own = |label: &Value, fields| Some(vec![found(&kind, bare(&node["id"])?, None, label, at, fields)]);
    match resource {
        Resource::Product => own(
            &node["title"],
            json!({
                "updated_at": at, "title": node["title"], "handle": node["handle"], "status": lower(&node["status"]),
                "vendor": node["vendor"], "product_type": node["productType"], "tags": tags(node),
            }),
        ),
        Resource::Customer => own(
            &Value::Null,
            json!({ "updated_at": at, "state": lower(&node["state"]), "tax_exempt": node["taxExempt"], "tags": tags(node) }),
        ),
        Resource::InventoryLevel => {
            let id = format!("{}:{}", bare(&node["item"]["id"])?, bare(&node["location"]["id"])?);
            Some(vec![found(
                &kind,
                id,
                None,
                &Value::Null,
                at,
                json!({ "updated_at": at, "available": node["quantities"][0]["quantity"] }),
            )])
        }
        Resource::Order => {
            let children = |name: &str| {
                node[name].as_array().into_iter().flatten().filter_map(|child| Some((bare(&child["id"])?, child)))
            };
            let mut fields = json!({
                "created_at": node["createdAt"], "updated_at": at, "cancelled_at": node["cancelledAt"], "tags": tags(node),
                "financial_status": lower(&node["displayFinancialStatus"]), "total_price": node["totalPriceSet"]["shopMoney"]["amount"],
                "refunds": children("refunds").map(|(id, _)| json!({ "id": id })).collect::<Vec<_>>(),
            });
            // The other statuses that Shopify displays have no word in a webhook.
            let statuses = [
                ("FULFILLED", json!("fulfilled")),
                ("PARTIALLY_FULFILLED", json!("partial")),
                ("UNFULFILLED", Value::Null),
            ];
            statuses
                .into_iter()
                .filter(|(shown, _)| node["displayFulfillmentStatus"] == *shown)
                .for_each(|(_, word)| fields["fulfillment_status"] = word);
            let mut all = own(&node["name"], fields)?;
            let (order, name) = (all[0].object.clone(), &node["name"]);
            all.extend(
                children("refunds")
                    .map(|(id, one)| found("refund", id, Some(&order), name, &one["createdAt"], json!({}))),
            );
            let fulfilment = |one: &Value| json!({ "updated_at": one["updatedAt"], "status": lower(&one["status"]) });
            all.extend(
                children("fulfillments")
                    .map(|(id, one)| found("fulfillment", id, Some(&order), name, &one["updatedAt"], fulfilment(one))),
            );
            Some(all)
        }
    }
}

impl Reply {
    /// A page is taken whole or not at all: a part that is missing could be the very one that is sought.
    fn whole(&self) -> Result<()> {
        self.errors.first().map_or(Ok(()), |error| {
            Err(if code_of(error) == "ACCESS_DENIED" {
                Failure::Denied(message_of(error))
            } else {
                Failure::Query(format!("Shopify failed: {}", message_of(error)))
            })
        })
    }
}

impl Admin {
    pub fn scopes(&mut self, cancel: Cancel) -> Result<Scopes> {
        let reply = self.ask("Scopes", &mut |_| (json!({}), 1), cancel)?;
        let scopes = reply.data["currentAppInstallation"]["accessScopes"].as_array().into_iter().flatten();
        reply.whole().map(|()| Scopes(scopes.filter_map(|scope| scope["handle"].as_str().map(String::from)).collect()))
    }

    fn page<T>(
        &mut self,
        query: &'static str,
        variables: Value,
        cancel: Cancel,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Page<T>> {
        let sized = &mut |first: usize| {
            let mut variables = variables.clone();
            variables["first"] = first.into();
            (variables, first)
        };
        let reply = self.ask(query, sized, cancel)?;
        reply.whole()?;
        let page = reply.data.get("location").unwrap_or(&reply.data).get("page").unwrap_or(&Value::Null);
        let items = page["nodes"].as_array().into_iter().flatten().map(read).collect::<Option<_>>();
        let cursor = page["pageInfo"]["endCursor"]
            .as_str()
            .filter(|_| page["pageInfo"]["hasNextPage"] == true)
            .map(String::from);
        let source = format!("Admin API {}, {query} {}", self.served, variables["search"].as_str().unwrap_or_default())
            .trim_end()
            .into();
        Ok(Page {
            items: items.ok_or_else(|| Failure::Query("Shopify's reply cannot be read".into()))?,
            cursor,
            source,
        })
    }

    /// The objects that changed in a window, each with its children. Shopify may give more, so check their times.
    /// Inventory levels are listed by `location`, and in no order.
    pub fn changed(
        &mut self,
        resource: Resource,
        location: Option<&str>,
        (from, to): (Timestamp, Timestamp),
        after: Option<&str>,
        cancel: Cancel,
    ) -> Result<Page<Vec<Observation>>> {
        // The filter on customers goes by whole days, in the shop's own zone.
        let slack = if resource == Resource::Customer { DAY } else { 0 };
        let [from, to] = [from.0 - slack, to.0 + slack].map(|at| Timestamp(at).utc().format("%FT%TZ"));
        let mut variables = json!({ "after": after, "search": format!("updated_at:>='{from}' updated_at:<='{to}'") });
        location
            .into_iter()
            .for_each(|location| variables["location"] = format!("gid://shopify/Location/{location}").into());
        let query = match resource {
            Resource::Order => "Orders",
            Resource::Product => "Products",
            Resource::Customer => "Customers",
            Resource::InventoryLevel => "Levels",
        };
        self.page(query, variables, cancel, |node| observe(resource, node))
    }

    pub fn locations(&mut self, after: Option<&str>, cancel: Cancel) -> Result<Page<String>> {
        self.page("Locations", json!({ "after": after }), cancel, |node| bare(&node["id"]))
    }

    /// The topic in GraphQL's spelling, the address and the version of those that this app has made by API.
    pub fn subscriptions(&mut self, after: Option<&str>, cancel: Cancel) -> Result<Page<[String; 3]>> {
        let read = |node: &Value| {
            Some(
                [node["topic"].as_str()?, node["uri"].as_str()?, node["apiVersion"]["handle"].as_str()?]
                    .map(String::from),
            )
        };
        self.page("Subscriptions", json!({ "after": after }), cancel, read)
    }

    /// Looks up the first few of `ids`, which for inventory levels are all of one location. With `only_missing`, one
    /// that exists gives nothing, which costs far less.
    pub fn by_id(
        &mut self,
        resource: Resource,
        ids: &[String],
        only_missing: bool,
        cancel: Cancel,
    ) -> Result<Page<Vec<Observation>>> {
        let (query, kind) = match resource {
            Resource::Order => ("OrdersById", "Order"),
            Resource::Product => ("ProductsById", "Product"),
            Resource::Customer => ("CustomersById", "Customer"),
            Resource::InventoryLevel => ("LevelsById", "InventoryItem"),
        };
        let query = if only_missing && resource != Resource::InventoryLevel { "Exist" } else { query };
        let mut taken = 0;
        let variables = &mut |most: usize| {
            taken = most.min(ids.len());
            let gids: Vec<_> = ids[..taken]
                .iter()
                .map(|id| format!("gid://shopify/{kind}/{}", id.split(':').next().unwrap_or_default()))
                .collect();
            let mut variables = json!({ "ids": gids });
            ids[0]
                .split_once(':')
                .into_iter()
                .for_each(|(_, location)| variables["location"] = format!("gid://shopify/Location/{location}").into());
            (variables, taken)
        };
        let reply = self.ask(query, variables, cancel)?;
        let nodes = reply.data["nodes"].as_array().filter(|nodes| nodes.len() == taken);
        let nodes = nodes
            .ok_or_else(|| reply.whole().err().unwrap_or(Failure::Query("Shopify's reply cannot be read".into())))?;
        let observe = |(place, (id, node)): (usize, (&String, &Value))| {
            let node = node.get("inventoryLevel").unwrap_or(node);
            // A node that failed is null too, and is not deleted.
            let sighting = match reply.errors.iter().find(|error| error["path"][1] == place) {
                Some(error) => Sighting::Hidden(format!("Shopify would not show it: {}", message_of(error))),
                None if node.is_null() => Sighting::Null,
                None if only_missing => return Vec::new(),
                None => match observe(resource, node) {
                    Some(seen) => return seen,
                    None => Sighting::Hidden("Shopify's reply for it cannot be read".into()),
                },
            };
            vec![Observation {
                object: ObjectRef { kind: resource.to_string(), id: id.clone() },
                parent: None,
                label: None,
                sighting,
            }]
        };
        Ok(Page {
            items: ids.iter().zip(nodes).enumerate().map(observe).collect(),
            cursor: None,
            source: format!("Admin API {}, {query}", self.served),
        })
    }
}
