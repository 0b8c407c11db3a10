//! `usher_shared::intake`.

use std::fmt::{Debug, Display};

use serde::Serialize;
use serde_json::Value;
use usher_shared::aws::Aws;
use usher_shared::aws::executions::Launcher;
use usher_shared::intake;
use usher_shared::intake::{Handled, Intake, Receipt};
use usher_shared::model::{Failure, Stack, Workflow};
use usher_shared::store::Store;

use crate::checks::{fields, implements, sendable, variants};

fn execution_name(instance: &impl Display, key: &str) -> String {
    intake::execution_name(instance, key)
}

fields! {
    Intake<'static> {
        stack: &'static Stack,
        aws: &'static Aws,
        store: &'static Store,
        launcher: &'static dyn Launcher,
    }
}
implements! { Intake<'static>: Send + Sync }

async fn intake_receive(it: &Intake<'static>, payload: &Value) -> Result<Receipt, Failure> {
    sendable(Intake::receive(it, payload)).await
}

variants! {
    Handled {
        Started { workflow: Workflow, execution: String },
        Ignored { reason: String, routine: bool },
        Failed(Failure),
    }
}
implements! { Handled: Clone + Debug + Eq + PartialEq + Send + Serialize + Sync }

fields! { Receipt { events: Vec<Handled>, retry: Vec<Value> } }
implements! { Receipt: Debug + Default + Send + Serialize + Sync }
