//! A workflow in the States Language.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{MAX_DURATION, Route, Stage, routes};
use crate::model::{Code, Report, Span, Workflow};

pub(super) const CRASH_RETRIES: u32 = 2;

pub const NO_ROOM: &str = "Lambda.TooManyRequestsException";

/// How Step Functions tries an invocation again while Lambda has no room for it.
const NO_ROOM_RETRIES: u32 = 20;
const FIRST_DELAY: u64 = 2;
const MAX_DELAY: u64 = 16;

/// The most that each of those retries waits. Step Functions takes a random part of it.
pub fn retry_delays() -> impl Iterator<Item = Span> {
    (0..NO_ROOM_RETRIES).map(|retry| Span((FIRST_DELAY << retry).min(MAX_DELAY)))
}

/// Errors of the Lambda service, which say nothing about the function.
const SERVICE_ERRORS: [&str; 4] = [
    "Lambda.ServiceException",
    "Lambda.AWSLambdaException",
    "Lambda.SdkClientException",
    "Lambda.ClientExecutionTimeoutException",
];

/// A state's input or output is over 256 KiB. `States.ALL` does not match this.
const TOO_LARGE: &str = "States.DataLimitExceeded";

/// The most characters that Step Functions takes as the cause of a failure.
const MAX_CAUSE_LENGTH: usize = 32_768;

const RUN: &str = "{% $states.input.run %}";

/// Requests are ordered by this, however late their first step runs.
const START_TIME: &str = "{% $states.context.Execution.StartTime %}";

const REPORT_LOST: &str = "Report lost";
const STATE_TOO_LARGE: &str = "State too large";
const RELEASE_WITHOUT_STATE: &str = "ReleaseHook without state";

pub fn definition(workflow: Workflow) -> Value {
    let table = routes(workflow);
    let mut states = Map::new();
    // This also keeps a caller's input from being taken for an execution's state.
    states.insert(
        "Start".into(),
        json!({"Type": "Pass", "Output": {"run": START_TIME}, "Next": table[0].stage}),
    );
    for route in table {
        let name = route.stage.to_string();
        let catchers = match route.stage {
            Stage::Report => [TOO_LARGE, "States.ALL"].map(|it| catch(it, route, RUN, REPORT_LOST)),
            // The hook must be completed even if the state no longer fits in an invocation.
            Stage::ReleaseHook => [
                catch(TOO_LARGE, route, Value::Null, RELEASE_WITHOUT_STATE),
                catch("States.ALL", route, RUN, route.on_stop),
            ],
            _ => [TOO_LARGE, "States.ALL"].map(|it| catch(it, route, RUN, route.on_stop)),
        };
        let (mut choices, default) = onward(route);
        let later = table
            .iter()
            .map(|it| it.stage)
            .filter(|it| *it > route.on_done && !it.rules().only_on_abandon);
        choices.splice(..0, later.map(|stage| when(&format!("skip_to = '{stage}'"), stage)));
        if workflow.transition().is_some() && route.stage < Stage::ReleaseHook {
            choices.insert(0, when("seconds > 0", format!("Wait for {}", Stage::ReleaseHook)));
        }
        // A redriven step that finds its plan too old asks for this.
        let back = (!matches!(route.stage, Stage::Resolve | Stage::Report))
            .then(|| when("run.stage = 'Resolve'", Stage::Resolve));
        states.extend(polling(&name, task(workflow, route, &catchers), back, choices, &default));
        if route.stage == Stage::ReleaseHook {
            states.extend(release_without_state(workflow, route));
        }
    }
    states.insert(
        "Succeeded".into(),
        json!({"Type": "Pass", "Output": "{% $states.input.report %}", "End": true}),
    );
    states.insert(
        "Failed".into(),
        json!({
            "Type": "Fail",
            "Error": "{% $states.input.report.error.code %}",
            "Cause": cause(),
        }),
    );
    states.insert(REPORT_LOST.into(), fail(&report_of_lost_report(workflow)));
    json!({
        "Comment": format!("Usher's {workflow} workflow. Generated from shared/src/execution/stages.rs; do not edit."),
        "QueryLanguage": "JSONata",
        // A last resort: this timeout cannot be caught, so every stage's own deadline comes first.
        "TimeoutSeconds": (MAX_DURATION + Span::hours(1)).0,
        "StartAt": "Start",
        "States": states,
    })
}

/// What an execution ends with when the function that writes reports is itself broken.
pub(super) fn report_of_lost_report(workflow: Workflow) -> Report {
    unreported(workflow, "the Report step crashed")
}

/// The template's `UnreportedRule` knows these reports by the end of `next`.
fn unreported(workflow: Workflow, reason: &str) -> Report {
    let failure = Code::Internal.because(
        format!("{reason}, so this report cannot say what was done or changed"),
        "Read the execution's history: the input of each state holds the changes so far.",
    );
    Report::of_failure(workflow, "", failure)
}

fn fail(report: &Report) -> Value {
    json!({"Type": "Fail", "Error": Code::Internal, "Cause": json!(report).to_string()})
}

/// The report, or as much of it as is sure to fit: a character may take six once it is escaped.
fn cause() -> String {
    let short = "{'version': $r.version, 'operation': $r.operation, \
        'subject': $substring($r.subject, 0, 256), 'outcome': $r.outcome, \
        'changed': $r.changed, 'dry_run': $r.dry_run, \
        'changes': [], 'balancers': [], 'warnings': [], 'execution': $r.execution, \
        'error': {'code': $r.error.code, 'message': $substring($r.error.message, 0, 3000), \
        'next': $substring($r.error.next, 0, 1000) & \
        ' This report was cut to fit; the output of the Report state has all of it.'}}";
    format!(
        "{{% ($r := $states.input.report; $whole := $string($r); \
        $length($whole) <= {MAX_CAUSE_LENGTH} ? $whole : $string({short})) %}}"
    )
}

/// The step starts over from the execution's input, which names the hook. It then knows nothing of
/// what was done, so its report would be false and `Report` is left out.
fn release_without_state(workflow: Workflow, route: &Route) -> Vec<(String, Value)> {
    let catchers =
        [TOO_LARGE, "States.ALL"].map(|it| catch(it, route, Value::Null, STATE_TOO_LARGE));
    let task = task(workflow, route, &catchers);
    let report = unreported(workflow, "the execution's state grew past 256 KiB");
    let mut states = polling(RELEASE_WITHOUT_STATE, task, None, Vec::new(), STATE_TOO_LARGE);
    states.push((STATE_TOO_LARGE.into(), fail(&report)));
    states
}

/// A task that, unless `first` applies, runs again for as long as it asks to wait, and then
/// takes one of `choices`.
fn polling(
    name: &str,
    mut task: Value,
    first: Option<Value>,
    choices: Vec<Value>,
    default: &str,
) -> Vec<(String, Value)> {
    let (after, wait) = (format!("After {name}"), format!("Wait for {name}"));
    task["Next"] = json!(after);
    let choices = [Vec::from_iter(first), vec![when("next = 'wait'", &wait)], choices].concat();
    vec![
        (name.into(), task),
        (after, json!({"Type": "Choice", "Choices": choices, "Default": default})),
        (wait, json!({"Type": "Wait", "Seconds": "{% $states.input.seconds %}", "Next": name})),
    ]
}

fn task(workflow: Workflow, route: &Route, catchers: &[Value]) -> Value {
    let retry = |errors: &[&str], attempts: u32| {
        json!({
            "ErrorEquals": errors,
            "IntervalSeconds": FIRST_DELAY,
            "BackoffRate": 2,
            "MaxDelaySeconds": MAX_DELAY,
            "JitterStrategy": "FULL",
            "MaxAttempts": attempts,
        })
    };
    json!({
        "Type": "Task",
        "Resource": "arn:${Partition}:states:::lambda:invoke",
        "Arguments": {
            "FunctionName": format!("${{{:?}Function}}", route.function),
            "Payload": {
                "workflow": workflow,
                "stage": route.stage,
                "execution": "{% $states.context.Execution.Id %}",
                "input": "{% $states.context.Execution.Input %}",
                "carried": "{% $states.input %}",
            },
        },
        "Output": "{% $states.result.Payload %}",
        "Retry": [
            retry(&[NO_ROOM], NO_ROOM_RETRIES),
            retry(&SERVICE_ERRORS, 6),
            retry(&["States.ALL"], CRASH_RETRIES),
        ],
        "Catch": catchers,
    })
}

fn catch(error: &str, route: &Route, run: impl Serialize, next: impl Serialize) -> Value {
    json!({
        "ErrorEquals": [error],
        "Output": {"run": run, "crash": {"stage": route.stage, "error": "{% $states.errorOutput %}"}},
        "Next": next,
    })
}

/// Where a stage that has ended leads: the choices, and the default.
fn onward(route: &Route) -> (Vec<Value>, String) {
    if route.stage == Stage::Report {
        return (vec![when("report.outcome = 'failed'", "Failed")], "Succeeded".into());
    }
    let mut choices = Vec::from_iter(route.on_abandon.map(|stage| when("next = 'abandon'", stage)));
    if route.on_done != route.on_stop {
        choices.push(when("next = 'done'", route.on_done));
    }
    (choices, route.on_stop.to_string())
}

fn when(condition: &str, next: impl Serialize) -> Value {
    json!({"Condition": format!("{{% $states.input.{condition} %}}"), "Next": next})
}
