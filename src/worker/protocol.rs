//! Defines the messages between a parent and its worker process. Each is a line of JSON, sent over a socket
//! that is the worker's standard input. The worker speaks first, with a greeting and an introduction. It then
//! answers each `{"NAME": job}` with `{"Ok": reply}` or `{"Err": error}`.
//!
//! `duel` sets builds of different releases against each other, so a change to these messages, or to
//! the jobs `Obstacle`, `Check` and `Trial`, that an older or a newer side would misread must raise `VERSION`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Context, Handler, Job, JobError};
use crate::{catalog::Outline, measure::Host};

pub const VERSION: u32 = 1;
/// Either this argument or `VARIABLE` makes a program a worker, since a wrapper script may pass on only one.
pub const ARGUMENT: &str = "--serve-as-worker";
pub const VARIABLE: &str = "CROUPIER_WORKER";

/// A `Greeting` is the worker's first line. Its form is the same in every version of the protocol.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub croupier_protocol: u32,
}

/// An `Introduction` is the worker's second line, which says where it runs and what it can play.
#[derive(Clone, Serialize, Deserialize)]
pub struct Introduction {
    pub host: Host,
    /// The worker's strategies, or why its queues could not be added.
    pub outline: Result<Outline, String>,
}

/// The line that asks for `job`.
pub fn request<J: Job>(job: &J) -> serde_json::Result<String> {
    Ok(format!("{{\"{}\":{}}}", J::NAME, serde_json::to_string(job)?))
}

/// Runs the job that `request` asks for, and gives the line that answers it.
pub fn answer(request: &str, handlers: &[Handler], context: &mut Context) -> serde_json::Result<String> {
    let jobs: BTreeMap<&str, &RawValue> = serde_json::from_str(request)?;
    match handlers.iter().find_map(|handler| Some((handler, jobs.get(handler.name)?))) {
        Some((handler, job)) => (handler.answer)(job.get(), context),
        None => {
            let unknown = JobError::Refused("a worker is of a release that lacks this kind of job".into());
            serde_json::to_string(&Err::<(), _>(unknown))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::catalog::Catalog;

    /// Adds its number to the worker's total.
    #[derive(Serialize, Deserialize)]
    struct Add(u32);

    impl Job for Add {
        const NAME: &'static str = "Add";
        type Reply = u32;

        fn queue(&self) -> &str {
            ""
        }

        fn run(&self, context: &mut Context) -> Result<u32, JobError> {
            let total = context.cache::<u32>();
            *total = total.checked_add(self.0).ok_or(JobError::fault("too much".into(), false))?;
            Ok(*total)
        }
    }

    #[test]
    fn a_worker_answers_a_job_that_it_was_given_a_handler_for() {
        let catalog = Catalog::default();
        let never = AtomicBool::new(false);
        let mut context = Context::new(&catalog, &never);
        let mut ask = |line: &str| answer(line, &[Handler::of::<Add>()], &mut context).unwrap();
        assert_eq!(request(&Add(2)).unwrap(), r#"{"Add":2}"#);
        assert_eq!([ask(r#"{"Add":2}"#), ask(r#"{"Add": 3}"#)], [r#"{"Ok":2}"#, r#"{"Ok":5}"#]);
        assert_eq!(
            ask(&request(&Add(u32::MAX)).unwrap()),
            r#"{"Err":{"Cell":{"status":"failed-audit","reason":"too much","abandoned":false}}}"#
        );
        assert!(ask(r#"{"Subtract":2}"#).contains("lacks this kind of job"));
    }
}
