//! A workspace's settings, and its audit log.

use hookproof_store::{audit::Act, settings::Settings};

use crate::{
    Code, Error, Result, Workbench,
    bench::{actor, log},
};

/// These carry credentials whatever they are used for, so their values are never stored.
const NEVER_KEPT: &[&str] = &["authorization", "proxy-authorization", "cookie", "x-shopify-access-token", "x-api-key"];

impl Workbench {
    pub fn settings(&self) -> Result<Settings> {
        Ok(self.store()?.settings()?)
    }

    /// The name that approvals and the audit log record.
    pub fn actor(&self) -> Result<String> {
        actor(&*self.store()?)
    }

    pub fn save_settings(&self, mut settings: Settings) -> Result<Settings> {
        settings.name = settings.name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let typed = settings.kept_headers.join(",").to_ascii_lowercase();
        settings.kept_headers = typed.split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect();
        settings.kept_headers.sort();
        settings.kept_headers.dedup();
        if let Some(name) = settings.kept_headers.iter().find(|name| NEVER_KEPT.contains(&name.as_str())) {
            return Err(Error::new(Code::Refused, format!("{name} carries a secret, so its value is never stored.")));
        }
        self.store()?.write(|writer| {
            // These have operations of their own, with checks and a preview.
            let earlier = writer.settings()?;
            let settings = Settings { guard: earlier.guard.clone(), retention_days: earlier.retention_days, ..settings };
            if earlier != settings {
                log(writer, "settings.save", serde_json::json!({ "name": settings.name, "port": settings.port, "kept_headers": settings.kept_headers }).to_string(), None)?;
                writer.save_settings(&settings)?;
            }
            Ok(settings)
        })
    }

    /// Up to `limit` acts that mention `text`, newest first, from the one before `after`.
    pub fn audit_log(&self, text: &str, after: Option<i64>, limit: u32) -> Result<Vec<Act>> {
        Ok(self.store()?.audit_log(text.trim(), after, limit)?)
    }
}
