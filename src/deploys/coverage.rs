//! How many of a run's deploys it could check.

use serde::Serialize;

use super::{Deploy, Repository};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Coverage {
    pub checked: usize,
    /// Judged without some part, such as a remote base. These do not count as checked.
    pub partial: usize,
    pub total: usize,
}

impl Coverage {
    /// What has neither an object to judge nor a gap, such as a library chart or an ApplicationSet, is not counted.
    pub fn of<'a>(repository: &Repository, deploys: impl Iterator<Item = &'a Deploy>) -> Self {
        let mut coverage = Self::default();
        for deploy in deploys {
            let gaps = &deploy.rendered.gaps;
            let has_objects = repository.judged_objects(deploy, None).next().is_some();
            if has_objects || !gaps.is_empty() {
                let is_seen = gaps.iter().all(|gap| gap.absent.is_some());
                coverage.checked += usize::from(is_seen);
                coverage.partial += usize::from(!is_seen && has_objects);
                coverage.total += 1;
            }
        }
        coverage
    }

    /// `None` where there was nothing to check.
    pub fn percent(self) -> Option<f64> {
        (self.total > 0).then(|| (100 * self.checked) as f64 / self.total as f64)
    }
}
