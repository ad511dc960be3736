//! Asks the API server what it would do with each write of a deploy.
//!
//! [`plan`] works out the requests, [`send`] sends them as dry runs, [`status`] reads a refusal, and [`cures`] sets
//! aside each refusal that the deploy itself may cure on its way.

mod cures;
mod patch;
mod plan;
mod send;
mod status;

use std::time::Duration;

use foldhash::HashMap;
use futures::{StreamExt, stream};
pub use plan::is_helm;
use tokio::time::{Instant, timeout_at};

use self::cures::{RefusalOutlook, RefusedWrite};
use self::send::{DryRunSender, ServerReply};
use super::{ClusterClient, MAX_REQUESTS_AT_ONCE, Mask, one_line};
use crate::manifest::{Object, field};
use crate::model::release::{DryRunAnswer, LiveKey, Operation, RefusalReason, Release, ServerRefusal, WaitSetup};

/// A webhook that is down holds each write until its timeout. Writes that have no answer by now go without.
const MAX_DRY_RUN_TIME: Duration = Duration::from_secs(30);

/// What Helm's command line says of its writes, beyond a [`WaitSetup`].
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteFlags {
    pub forces_conflicts: bool,
    pub takes_ownership: bool,
    /// Helm may first apply CRDs from a `crds/` folder that is not among the objects.
    pub applies_unseen_crds: bool,
}

pub struct DryRunContext {
    pub setup: WaitSetup,
    /// False where `setup` is only one of several tools that may deploy the objects.
    pub is_tool_known: bool,
    pub operation: Operation,
    pub flags: WriteFlags,
    pub release: Option<String>,
    pub namespace: String,
    /// The manifest of the revision that Helm upgrades from, which holds no hooks.
    pub recorded: HashMap<LiveKey, Object>,
}

#[derive(Default)]
pub struct DryRunResults {
    pub answers: HashMap<LiveKey, DryRunAnswer>,
    /// How many of the deploy's writes have no answer.
    pub unanswered: usize,
}

impl ClusterClient {
    /// The unit of `release` must hold the live objects.
    pub(super) fn dry_run(&self, release: &Release, context: &DryRunContext) -> DryRunResults {
        let writes = plan::writes(release, context);
        let sender = DryRunSender::new(&self.api, context.setup.waiter);
        let live_objects = writes.iter().filter_map(|write| write.live);
        let mask = Mask::of(release.objects().iter().chain(live_objects));
        self.runtime.block_on(async {
            let deadline = Instant::now() + MAX_DRY_RUN_TIME;
            let send = async |write| {
                if Instant::now() < deadline {
                    timeout_at(deadline, sender.send(write)).await.ok().flatten()
                } else {
                    None
                }
            };
            let replies: Vec<_> = stream::iter(&writes).map(send).buffered(MAX_REQUESTS_AT_ONCE).collect().await;

            let (mut results, mut earlier) = (DryRunResults::default(), Vec::new());
            for (write, reply) in writes.iter().zip(replies) {
                let answer = match (context.foreign_owner(write), reply) {
                    (Some(why), _) => Some(DryRunAnswer::Refused(not_owned(context, &why))),
                    (None, None) => None,
                    (None, Some(ServerReply::Accepted)) => Some(DryRunAnswer::Accepted),
                    (None, Some(ServerReply::Refused(reason, status))) => {
                        let refused =
                            RefusedWrite { release, context, write, earlier: &earlier, reason, status: &status };
                        let refusal = status::refusal(&status, reason, write.object, &mask);
                        match refused.outlook(&self.api).await {
                            RefusalOutlook::Stands => Some(DryRunAnswer::Refused(refusal)),
                            RefusalOutlook::StandsIf(condition) => {
                                Some(DryRunAnswer::Refused(ServerRefusal { condition: Some(condition), ..refusal }))
                            }
                            RefusalOutlook::Moot => None,
                        }
                    }
                };
                if let Some(answer) = answer {
                    results.answers.insert(release.live_key(write.object), answer);
                } else {
                    results.unanswered += 1;
                }
                if write.changes {
                    earlier.push(write);
                }
            }
            results
        })
    }
}

fn not_owned(context: &DryRunContext, why: &str) -> ServerRefusal {
    let takes_it = !context.setup.waiter.is_plain_helm();
    ServerRefusal {
        reason: RefusalReason::NotOwned,
        message: one_line(why),
        field: field!["metadata", "name"],
        condition: takes_it.then_some("`disableTakeOwnership` is set (if not, each release will overwrite the other)"),
    }
}
