//! Defines the messages between a parent and its worker process. Each is a line of JSON, sent over a socket
//! that is the worker's standard input. The worker speaks first, with a greeting and an introduction. It then
//! answers each `{"NAME": job}` with `{"Ok": reply}` or `{"Err": error}`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Context, Handler, Job};

/// The worker's first line. Its form is the same in every version of the protocol.
#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub croupier_protocol: u32,
}

/// The line that asks for `job`.
pub fn request<S, J: Job<S>>(job: &J) -> serde_json::Result<String> {
    Ok(format!("{{\"{}\":{}}}", J::NAME, serde_json::to_string(job)?))
}

/// Runs the job that `request` asks for, and gives the line that answers it.
pub fn answer<S>(
    request: &str,
    handlers: &[Handler<S>],
    context: &mut Context<S>,
) -> serde_json::Result<String> {
    let jobs: BTreeMap<&str, &RawValue> = serde_json::from_str(request)?;
    let found = handlers.iter().find_map(|handler| Some((handler, jobs.get(handler.name)?)));
    let (handler, job) = found.ok_or_else(|| serde::de::Error::custom("no handler has this job's name"))?;
    (handler.answer)(job.get(), context)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::worker::JobError;

    /// Adds its number to the worker's total.
    #[derive(Serialize, Deserialize)]
    struct Add(u32);

    impl Job<()> for Add {
        const NAME: &'static str = "Add";
        type Reply = u32;

        fn run(&self, context: &mut Context<()>) -> Result<u32, JobError> {
            let total = context.cache::<u32>();
            *total = total.checked_add(self.0).ok_or(JobError::fault("too much".into(), false))?;
            Ok(*total)
        }
    }

    #[test]
    fn a_worker_answers_a_job_that_it_was_given_a_handler_for() {
        let never = AtomicBool::new(false);
        let mut context = Context::new(&(), &never);
        let mut ask = |line: &str| answer(line, &[Handler::of::<Add>()], &mut context).unwrap();
        assert_eq!(request(&Add(2)).unwrap(), r#"{"Add":2}"#);
        assert_eq!([ask(r#"{"Add":2}"#), ask(r#"{"Add": 3}"#)], [r#"{"Ok":2}"#, r#"{"Ok":5}"#]);
        assert_eq!(
            ask(&request(&Add(u32::MAX)).unwrap()),
            r#"{"Err":{"Queue":{"failure":"Fault","reason":"too much","story":null,"abandoned":false}}}"#
        );
        let unknown = answer(r#"{"Subtract":2}"#, &[Handler::of::<Add>()], &mut context);
        assert!(unknown.unwrap_err().to_string().contains("no handler"));
    }
}
