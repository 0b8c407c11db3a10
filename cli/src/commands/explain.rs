//! `usher explain`.

use std::net::IpAddr;

use async_trait::async_trait;
use usher_shared::diagnose::Resolver;
use usher_shared::model::Failure;

use crate::args::Explain;
use crate::show;

struct SystemResolver;

pub(super) async fn run(args: &Explain, json: bool) -> Result<u8, Failure> {
    if let Ok(id) = args.name.parse() {
        let explanation = args.account.diagnosis().await?.explain_on(&id, &args.balancer).await?;
        show::either(json, &explanation, show::explanation);
        return Ok(explanation.has_fault().into());
    }
    let (diagnosis, progress) =
        (args.account.diagnosis_of_many().await?, show::GroupProgress::start("reading"));
    let overview = diagnosis.explain_name(&args.name, &args.balancer, &SystemResolver).await;
    drop(progress);
    let overview = overview?;
    show::either(json, &overview, show::overview);
    Ok(overview.has_fault().into())
}

#[async_trait]
impl Resolver for SystemResolver {
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String> {
        let found = tokio::net::lookup_host((host, 0)).await.map_err(|cause| cause.to_string())?;
        Ok(found.map(|it| it.ip()).collect())
    }
}
