//! `usher check` and `usher uninstall-check`.

use usher_shared::diagnose::Groups;
use usher_shared::model::Failure;

use crate::args::{Account, Check};
use crate::show;

pub(super) async fn run(args: &Check, json: bool) -> Result<u8, Failure> {
    let which = match &args.groups[..] {
        [] if args.all => Groups::All,
        [] => Groups::OfUsher,
        names => Groups::Named(names),
    };
    let (diagnosis, progress) =
        (args.account.diagnosis_of_many().await?, show::GroupProgress::start("checking"));
    let report = diagnosis.check_groups(which, &|done, total| progress.update(done, total)).await;
    drop(progress);
    let mut report = report?;
    report.keep_from(args.min_severity.into());
    show::either(json, &report, show::check_report);
    Ok(report.has_fault().into())
}

pub(super) async fn uninstall(account: &Account, json: bool) -> Result<u8, Failure> {
    let uninstall = account.diagnosis_of_many().await?.uninstall().await?;
    show::either(json, &uninstall, show::uninstall);
    Ok((!uninstall.report.ready).into())
}
