//! Connections to shops' Admin APIs.

use hookproof_core::{reconcile::Resource, vocabulary::Word};
use hookproof_store::{Store, reconciling::Connection};
use hookproof_wire::admin::{self, Admin, Credentials, Failure};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::log,
    keys::{Secret, shop_domain},
};

#[derive(Debug, Serialize, TS)]
pub struct Access {
    pub shop: String,
    pub readable: Vec<Resource>,
    /// Without this, an order older than 60 days is invisible.
    pub sees_all_orders: bool,
    /// Why nothing can be read just now.
    pub problem: Option<String>,
}

const REFRESH_TOKEN: &str = "that is a refresh token, and using it would lock the production app out";

fn is_refresh_token(secret: &SecretString) -> bool {
    secret.expose_secret().trim().starts_with("shprt_")
}

pub(crate) fn find_connection(store: &Store, shop: &str) -> Result<Connection> {
    let shop = shop_domain(shop)?;
    let found = store.connections()?.into_iter().find(|connection| connection.shop == shop);
    found.ok_or_else(|| {
        Error::new(Code::NotFound, format!("{shop} is not connected.")).then("Connect it with an access token first.")
    })
}

pub(crate) fn why(failure: Failure) -> Result<String> {
    match failure {
        Failure::Shop(why) | Failure::Query(why) | Failure::Denied(why) => Ok(why),
        Failure::Cancelled => Err(Error::cancelled()),
    }
}

impl Workbench {
    pub fn shops(&self) -> Result<Vec<Connection>> {
        Ok(self.store()?.connections()?)
    }

    /// The secret is an access token or, with `client_id`, the app's own. It takes the place of an earlier one.
    pub fn connect_shop(
        &self,
        shop: &str,
        secret: Secret,
        client_id: Option<&str>,
        endpoint: Option<&str>,
        job: &Job,
    ) -> Result<Access> {
        let given = |text: Option<&str>| text.map(str::trim).filter(|text| !text.is_empty()).map(String::from);
        let (shop, client_id, endpoint) = (shop_domain(shop)?, given(client_id), given(endpoint));
        admin::origin(&shop, endpoint.as_deref())?;
        let (home, place) = self.keep_secret(&shop, secret)?;
        if self.secret(home, &place).is_ok_and(|secret| is_refresh_token(&secret)) {
            self.forget_secret(home, &place)?;
            return Err(Error::new(Code::Refused, format!("Not connected: {REFRESH_TOKEN}."))
                .then("Give an access token, or client credentials."));
        }
        let store = self.store()?;
        let earlier = find_connection(&store, &shop).ok();
        let watermark = earlier.as_ref().and_then(|earlier| earlier.watermark);
        store.write(|writer| {
            writer.put_connection(&Connection { shop: shop.clone(), home, place, client_id, endpoint, watermark })?;
            log(writer, "shop.connect", format!("{shop}, its secret kept in {home}"), None)
        })?;
        earlier.map(|earlier| self.forget_secret(earlier.home, &earlier.place)).transpose()?;
        self.shop_access(&shop, job)
    }

    /// Asks Shopify what the token may read.
    pub fn shop_access(&self, shop: &str, job: &Job) -> Result<Access> {
        let connection = find_connection(&*self.store()?, shop)?;
        let mut access =
            Access { shop: connection.shop.clone(), readable: Vec::new(), sees_all_orders: false, problem: None };
        match self.admin(&connection).and_then(|mut admin| admin.scopes(&|| job.is_cancelled())) {
            Ok(scopes) => {
                access.readable.extend(Resource::ALL.iter().filter(|resource| scopes.can_read(resource.scope())));
                access.sees_all_orders = scopes.can_read("all_orders");
            }
            Err(failure) => access.problem = Some(why(failure)?),
        }
        Ok(access)
    }

    pub fn disconnect_shop(&self, shop: &str) -> Result<Connection> {
        let store = self.store()?;
        let connection = find_connection(&store, shop)?;
        self.forget_secret(connection.home, &connection.place)?;
        store.write(|writer| {
            writer.remove_connection(&connection.shop)?;
            log(writer, "shop.disconnect", connection.shop.clone(), None)
        })?;
        Ok(connection)
    }

    pub(crate) fn admin(&self, connection: &Connection) -> Result<Admin, Failure> {
        let secret = self
            .secret(connection.home, &connection.place)
            .map_err(|why| Failure::Shop(format!("its secret cannot be read: {why}")))?;
        let secret = SecretString::from(secret.expose_secret().trim());
        let credentials = match &connection.client_id {
            _ if is_refresh_token(&secret) => return Err(Failure::Shop(REFRESH_TOKEN.into())),
            Some(id) => Credentials::Client(id.clone(), secret),
            None => Credentials::Token(secret),
        };
        Admin::new(&connection.shop, connection.endpoint.as_deref(), credentials)
            .map_err(|error| Failure::Shop(error.to_string()))
    }
}
