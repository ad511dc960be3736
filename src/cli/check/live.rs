//! `--live`, shared by `check` and `plan`: the facts and the previous revision, as a cluster has them.

use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashMap;

use crate::cluster::{ClusterClient, ClusterTarget, Driver};
use crate::deploys::DeployUnit;
use crate::manifest::Object;
use crate::model::facts::Facts;
use crate::model::release::Unit;
use crate::pipeline::previous::Predecessors;
use crate::pipeline::{Input, Model};

/// As for `waitlint facts`.
const SETTLED: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, clap::Args)]
pub struct LiveOptions {
    /// Read the facts, and what each deploy replaces, from the cluster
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
        let (request, options) = (&mut input.request, self.clone());
        let cluster = self.connect(request.namespace.clone())?;
        let survey = cluster.survey(&model.settings.catalog, SETTLED)?;
        input.remarks.extend(survey.gaps.iter().map(|gap| format!("left unknown: {gap}")));
        model.settings.facts = Facts::from(survey.facts);
        request.facts = model.settings.facts.clone();
        if request.deployments.is_empty() {
            request.namespace = Some(cluster.namespace().to_owned());
        }
        input.predecessors = Some(Box::new(LiveCluster(options, cluster)));
        Ok(())
    }

    fn connect(&self, namespace: Option<String>) -> miette::Result<ClusterClient> {
        let (context, kubeconfig) = (self.context.clone(), self.kubeconfig.clone());
        Ok(ClusterClient::connect(&ClusterTarget { namespace, context, kubeconfig, ..ClusterTarget::default() })?)
    }
}

struct LiveCluster(LiveOptions, ClusterClient);

impl Predecessors for LiveCluster {
    fn attach(&self, units: &mut [DeployUnit]) -> miette::Result<Vec<String>> {
        let Self(options, cluster) = self;
        // A release is looked up in the namespace of the connection.
        let mut others: HashMap<String, ClusterClient> = HashMap::default();
        for DeployUnit { unit, deploy, .. } in units {
            let namespace = unit.namespace.get_or_insert_with(|| cluster.namespace().to_owned()).clone();
            let objects = if !deploy.id.is_chart() {
                cluster.applied(&unit.objects, Some(&namespace))?
            } else {
                match others.entry(namespace.clone()) {
                    _ if namespace == cluster.namespace() => released(cluster, unit)?,
                    Entry::Occupied(known) => released(known.get(), unit)?,
                    Entry::Vacant(new) => released(new.insert(options.connect(Some(namespace))?), unit)?,
                }
            };
            unit.previous = Some(objects.into());
        }
        Ok(Vec::new())
    }
}

/// The objects and hooks of the unit's Helm release. None, if it has yet to be installed.
fn released(cluster: &ClusterClient, unit: &Unit) -> miette::Result<Vec<Object>> {
    let name = unit.release.as_deref().unwrap_or_default();
    let Some(record) = cluster.release(name, Driver::from_env()?)? else { return Ok(Vec::new()) };
    Ok([record.objects()?, record.hook_objects()?].concat())
}
