//! `--live`, shared by `check` and `plan`: the facts and the previous revision, as a cluster has them.

use std::path::PathBuf;
use std::time::Duration;

use crate::cluster::{ClusterClient, ClusterTarget};
use crate::model::facts::Facts;
use crate::pipeline::{Input, Model};

/// As for `waitlint facts`.
const SETTLED: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, clap::Args)]
pub struct LiveOptions {
    /// Read the facts and what each deploy replaces from the cluster, and try each write there as a dry run
    #[arg(long, conflicts_with_all = ["previous", "facts"], help_heading = "Change")]
    live: bool,
    /// The kubeconfig context for --live [default: the current one]
    #[arg(long, value_name = "NAME", requires = "live", help_heading = "Change")]
    context: Option<String>,
    /// The kubeconfig file for --live [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", requires = "live", help_heading = "Change")]
    kubeconfig: Option<PathBuf>,
}

impl LiveOptions {
    /// It comes after stdin is read, since a credential plugin inherits that.
    pub fn apply(&self, model: &mut Model, input: &mut Input) -> miette::Result<()> {
        if !self.live {
            return Ok(());
        }
        let request = &mut input.request;
        let cluster = ClusterClient::connect(&ClusterTarget {
            namespace: request.namespace.clone(),
            context: self.context.clone(),
            kubeconfig: self.kubeconfig.clone(),
            ..ClusterTarget::default()
        })?;
        let survey = cluster.survey(&model.settings.catalog, SETTLED)?;
        input.remarks.extend(survey.gaps.iter().map(|gap| format!("left unknown: {gap}")));
        model.settings.facts = Facts::from(survey.facts);
        request.facts = model.settings.facts.clone();
        if request.deployments.is_empty() {
            request.namespace = Some(cluster.namespace().to_owned());
        }
        input.predecessors = Some(Box::new((cluster, model.settings.clone())));
        Ok(())
    }
}
