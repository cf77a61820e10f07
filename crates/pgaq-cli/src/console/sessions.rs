//! The browsers that have signed in. Each has a secret of its own, so one can sign out alone.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use subtle::ConstantTimeEq;

/// Past this many, the browser that signed in first must do so again.
const MOST: usize = 1000;

#[derive(Default)]
pub struct Sessions(Mutex<VecDeque<String>>);

impl Sessions {
    /// Begins one, and gives its secret.
    pub fn open(&self) -> String {
        let secret = hex::encode(rand::random::<[u8; 32]>());
        let mut all = self.all();
        all.truncate(MOST - 1);
        all.push_front(secret.clone());
        secret
    }

    pub fn has(&self, secret: &[u8]) -> bool {
        (self.all().iter()).any(|known| known.as_bytes().ct_eq(secret).into())
    }

    pub fn close(&self, secret: &[u8]) {
        self.all()
            .retain(|known| known.as_bytes().ct_ne(secret).into());
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<String>> {
        self.0.lock().expect("no holder panics")
    }
}
