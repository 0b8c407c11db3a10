//! `usher check` and `usher uninstall-check`.

use usher_shared::aws::Aws;
use usher_shared::diagnose::Diagnosis;
use usher_shared::model::Failure;
use usher_shared::model::text::shell_word;
use usher_shared::store::{DynamoTable, Store};

use crate::args::{Account, Check};
use crate::show;

pub(super) async fn run(args: &Check, json: bool) -> Result<u8, Failure> {
    let report = args.account.diagnosis().await?.check(args.group.as_deref()).await?;
    match json {
        true => show::json(&report),
        false => show::out(show::check_report(&report)),
    }
    Ok(report.has_fault().into())
}

pub(super) async fn uninstall(account: &Account, json: bool) -> Result<u8, Failure> {
    let report = account.diagnosis().await?.uninstall_check().await?;
    match json {
        true => show::json(&report),
        false => show::out(show::uninstall_report(&report)),
    }
    Ok((!report.ready).into())
}

impl Account {
    pub(super) async fn diagnosis(&self) -> Result<Diagnosis, Failure> {
        let config = self.config().await?;
        let region =
            self.region.as_ref().map(|region| format!(" --region {}", shell_word(region.trim())));
        Ok(Diagnosis {
            store: Store::new(DynamoTable::new(&config, &self.stack)),
            aws: Aws::new(config),
            stack: self.stack.clone(),
            flags: region.unwrap_or_default() + &self.flags(),
        })
    }
}
