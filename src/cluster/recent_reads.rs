//! The API server's answers of the last seconds, so that a deploy can be read while Helm is still rendering it.

use std::time::{Duration, Instant};

use foldhash::HashMap;

/// An older answer is asked for again, since the cluster may have moved on during a slow render.
const MAX_AGE: Duration = Duration::from_secs(3);
/// A large cluster's nodes and volumes are not worth holding.
const MAX_BYTES: usize = 32 << 20;

/// By a request's path and its `Accept` header.
#[derive(Default)]
pub(super) struct RecentReads {
    bodies: HashMap<[String; 2], (Instant, Vec<u8>)>,
    bytes: usize,
}

impl RecentReads {
    pub fn get(&self, request: &[String; 2], now: Instant) -> Option<Vec<u8>> {
        self.bodies.get(request).filter(|(read, _)| now - *read < MAX_AGE).map(|(_, body)| body.clone())
    }

    pub fn insert(&mut self, request: [String; 2], read: Instant, body: &[u8]) {
        self.bytes += body.len();
        if self.bytes <= MAX_BYTES {
            self.bodies.insert(request, (read, body.to_vec()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_answer_or_one_past_the_limit_is_not_given() {
        let (mut reads, start) = (RecentReads::default(), Instant::now());
        let request = |path: &str| [path.to_owned(), "application/json".to_owned()];
        reads.insert(request("/a"), start, b"{}");
        reads.insert(request("/b"), start, &vec![b' '; MAX_BYTES]);
        assert_eq!(reads.get(&request("/a"), start + MAX_AGE / 2), Some(b"{}".to_vec()));
        assert_eq!(reads.get(&request("/a"), start + MAX_AGE), None);
        assert_eq!(reads.get(&request("/b"), start), None);
    }
}
