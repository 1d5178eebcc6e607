//! Why stepping could not go on.

/// It is never a fault of the queue.
#[derive(Clone, Debug)]
pub enum StepError {
    /// This queue cannot be stepped here, for a reason that completes "because".
    Unsupported(String),
    /// This one worker was lost or stuck, or its time ran out. Another scenario may do better.
    GaveUp,
    Interrupted,
}
