//! Finishes a job though someone else's code, a waker or an item's drop, panics in the middle of it.

/// Runs `foreign`. If that panics, `finish` runs as the panic goes by.
pub fn despite_a_panic(foreign: impl FnOnce(), finish: impl FnOnce()) {
    struct OnPanic<F: FnOnce()>(Option<F>);

    impl<F: FnOnce()> Drop for OnPanic<F> {
        fn drop(&mut self) {
            if let Some(finish) = self.0.take() {
                finish();
            }
        }
    }

    let mut on_panic = OnPanic(Some(finish));
    foreign();
    on_panic.0 = None;
}
