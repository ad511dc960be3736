//! Finds init containers that poll for a Job's result: a database schema, a file on a shared claim, or a Secret's data.

use serde_json::Value;

use super::commands::words;
use super::{Need, NeedCause, NeedFinder};
use crate::catalog::Catalog;
use crate::manifest::{Fields, field};
use crate::model::release::pods::{Pods, script};
use crate::model::release::{Id, Release, Scoped};

/// What a Job prepares.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SetupWork<'a> {
    Schema,
    Database(&'a str),
    Claim(&'a str),
    /// Unspecified setup for the application in this image.
    Image(&'a str),
}

pub(super) type SetupJobs<'a> = Scoped<'a, SetupWork<'a>>;

pub(super) fn setup_jobs<'a>(release: &Release<'a>) -> SetupJobs<'a> {
    let (mut jobs, catalog) = (SetupJobs::default(), &release.settings.catalog);
    for (id, job) in release.of_kind("batch", "Job") {
        let Some(pods) = Pods::of(job).filter(|pods| pods.start_at_once()) else { continue };
        let containers = pods.spec()["containers"].items();
        let work = containers.iter().map(describe).collect::<Vec<String>>().join(" ");
        let schema =
            (concerns_schema(catalog, &work) || concerns_schema(catalog, job.name())).then_some(SetupWork::Schema);
        let claims = pods.claims().map(|(_, name)| SetupWork::Claim(name));
        let database = client(catalog, &work).map(SetupWork::Database);
        let images = containers.iter().map(|container| SetupWork::Image(container["image"].text()));
        for subject in schema.into_iter().chain(database).chain(claims).chain(images) {
            jobs.insert(subject, release.namespace(id), id);
        }
    }
    jobs
}

fn describe(container: &Value) -> String {
    format!("{} {}", container["name"].text(), script(container)).to_lowercase()
}

fn concerns_schema(catalog: &Catalog, text: &str) -> bool {
    catalog.mentions(text, |lists| &lists.migration_words)
}

fn client<'a>(catalog: &'a Catalog, text: &str) -> Option<&'a str> {
    let words = words(text);
    catalog.products(|lists| &lists.database_clients).map(String::as_str).find(|client| words.contains(client))
}

impl<'a> NeedFinder<'_, 'a> {
    pub(super) fn awaited_work(&self, id: Id, pods: Pods<'a>) -> Vec<Need> {
        let (mut needs, catalog) = (Vec::new(), &self.release.settings.catalog);
        for (position, container) in pods.spec()["initContainers"].items().iter().enumerate() {
            let text = describe(container);
            let loops = words(&text).iter().any(|word| matches!(*word, "until" | "while"));
            if container["restartPolicy"] == "Always" || !loops && !text.contains("wait") && !text.contains("check") {
                continue;
            }
            let mut wait_for = |verb: String, mut jobs: Vec<Id>| {
                jobs.retain(|&job| job != id);
                let need = Need::ready(pods.path(field!["initContainers", position]), verb, jobs);
                needs.push(need.caused_by(NeedCause::Work).only_if("nothing else does that work"));
            };
            // Enough to tell that there are too many, even without the object itself.
            let jobs = |subject| self.setup_jobs.first(super::MAX_PROVIDERS + 2, &subject, self.release.namespace(id));
            let reads_tables = loops && [" from ", "use ", "describe "].iter().any(|word| text.contains(word));
            let by_client =
                client(catalog, &text).filter(|_| reads_tables).map(|client| jobs(SetupWork::Database(client)));
            if concerns_schema(catalog, &text) || reads_tables {
                let mut loaders = [jobs(SetupWork::Schema), by_client.unwrap_or_default()].concat();
                if loaders.is_empty() && text.contains("migrat") && loops {
                    loaders = jobs(SetupWork::Image(container["image"].text()));
                }
                wait_for("waits in an init container for the schema from".to_owned(), loaders);
            }
            for volume in polled_volumes(pods, container).filter(|_| loops) {
                let sources = [
                    ("Secret", &volume["secret"]["secretName"]),
                    ("ConfigMap", &volume["configMap"]["name"]),
                    ("PersistentVolumeClaim", &volume["persistentVolumeClaim"]["claimName"]),
                ];
                for (kind, name) in sources.into_iter().filter_map(|(kind, name)| Some((kind, name.as_str()?))) {
                    let is_claim = kind == "PersistentVolumeClaim";
                    let fillers =
                        if is_claim { jobs(SetupWork::Claim(name)) } else { self.writers.makers(kind, name, None) };
                    wait_for(format!("polls {kind}/{name}, which is filled by"), fillers);
                }
            }
        }
        needs
    }
}

/// The volumes whose mount path the container's command line names.
fn polled_volumes<'a>(pods: Pods<'a>, container: &'a Value) -> impl Iterator<Item = &'a Value> {
    let line = script(container);
    let mounts = container["volumeMounts"].items().iter().filter(move |mount| line.contains(mount["mountPath"].text()));
    mounts.filter_map(move |mount| pods.spec()["volumes"].items().iter().find(|volume| volume["name"] == mount["name"]))
}
