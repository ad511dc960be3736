//! `waitlint helm`: Helm applies the release, and waitlint waits for it.
//!
//! Every change to the cluster is Helm's. So Helm has recorded the revision as deployed by the time that the wait
//! begins, and only a rollback or an uninstall, run through Helm, can undo it.

mod arguments;
mod child;
mod relay;
mod their_renderer;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use miette::{IntoDiagnostic, Report, WrapErr, miette};
pub use relay::carry;
pub use their_renderer::outer_waiter;

use self::child::Ended;
use self::relay::Relay;
use self::their_renderer::TheirRenderer;
use super::{
    CONVERTED_ANNOTATION, CommandLine, Invocation, PostRenderer, Program, Rendered, Verb, Version, Wait,
    is_long_running,
};
use crate::base::text::printable;
use crate::live::cluster::{Cluster, Driver, End, Hook, Interrupt, Jobs, Lookup, Record, Revision, WaitOptions};
use crate::manifest::{Fields, Object};
use crate::model::release::{Release, Unit};

/// The API server's words when a fail-closed webhook does not answer. The webhook's name follows, in quotes.
const WEBHOOK_DOWN: &str = "failed calling webhook";
/// A Service routes to a pod a moment after its workload says that it is ready.
const ROUTING_LAG: Duration = Duration::from_secs(2);

/// Shows what the post-renderer found. Gives the reason to stop the deploy, if there is one.
pub type Review<'a> = &'a dyn Fn(&Rendered) -> miette::Result<Option<String>>;

/// Runs an install, an upgrade or a rollback. True if the release ended up ready.
pub fn run(helm: &Program, line: &CommandLine, renderer: PostRenderer, review: Review) -> miette::Result<bool> {
    let (line, name) = arguments::named(line)?;
    let folder = relay::private_folder()?;
    let line = arguments::with_rereadable_values(&line, folder.path())?;
    let program = helm.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
    let asked = Invocation { version: helm.version, program, line };
    let (cluster, driver) = (Cluster::connect(&asked.target())?, Driver::from_env()?);
    let timeout = arguments::timeout(&asked.line)?;
    let before = cluster.history(&name, driver)?;
    let options = WaitOptions {
        timeout,
        jobs: if asked.line.is_on("wait-for-jobs") { Jobs::Complete } else { Jobs::Exist },
        interrupt: Interrupt::on_signals().into_diagnostic()?,
    };
    Deploy { helm, asked, name, cluster, driver, options, before, renderer, review }.run(folder.path())
}

struct Deploy<'a> {
    helm: &'a Program,
    /// As the user wrote it.
    asked: Invocation,
    name: String,
    cluster: Cluster,
    driver: Driver,
    options: WaitOptions,
    /// The release's history when this began.
    before: Vec<Revision>,
    renderer: PostRenderer<'a>,
    review: Review<'a>,
}

/// What became of Helm's call to the post-renderer.
enum Rendering {
    NotCalled,
    Done(Box<Rendered>),
    Stopped(String),
    Failed(Report),
}

impl Deploy<'_> {
    fn run(&self, folder: &Path) -> miette::Result<bool> {
        let line = arguments::without_wait(&self.asked.line);
        let applied = match line.verb() {
            Some(Verb::Rollback) => self.run_to_its_end(&line),
            _ => self.apply(&line, folder),
        };
        if !line.deploys() {
            return applied;
        }
        let Some(record) = self.new_record()? else { return applied };
        if record.status.starts_with("pending") {
            let cure = if self.is_install() { "uninstall" } else { "rollback" };
            say(&format!(
                "revision {} is {}. If no other deploy is running, `helm {cure} {}` unlocks the release",
                record.revision, record.status, self.name
            ));
            return Ok(false);
        }
        self.tell_of_early_hooks(&record);
        let outcome = applied.and_then(|applied| Ok(applied && self.wait_for_release(&record)?));
        match outcome {
            Ok(true) => {}
            _ if self.asked.line.undoes_failure() => self.undo(record.revision)?,
            _ if record.status == "deployed" => say(&format!(
                "Helm lists revision {} as deployed, since it did not do the waiting. \
                 `waitlint wait --release {}` waits again",
                record.revision, self.name
            )),
            _ => {}
        }
        outcome
    }

    fn is_install(&self) -> bool {
        let is_new = self.before.last().is_none_or(|latest| latest.status == "uninstalled");
        let line = &self.asked.line;
        line.verb() == Some(Verb::Install) || (line.is_on("install") && is_new)
    }

    /// The latest revision, if Helm has made one since this began.
    fn new_record(&self) -> miette::Result<Option<Record>> {
        let known = self.before.last().map_or(0, |latest| latest.number);
        Ok(self.cluster.release(&self.name, self.driver)?.filter(|record| record.revision > known))
    }

    /// Installs or upgrades, a second time if a webhook of the release was not up yet.
    fn apply(&self, line: &CommandLine, folder: &Path) -> miette::Result<bool> {
        let plugins = if self.helm.version == Version::V4 { self.helm.plugin_folders()? } else { Vec::new() };
        let their_name = line.value("post-renderer").filter(|name| !name.is_empty());
        let mut theirs = their_name.and_then(|name| TheirRenderer::find(name, line, self.helm.version, &plugins));
        let relay = match (their_name, &theirs) {
            (Some(name), None) => {
                say(&format!("only Helm can run the post-renderer {name}, so the manifests are not checked first"));
                None
            }
            _ => Some(Relay::open(self.helm, &plugins, folder)?),
        };

        let mut rendering = Rendering::NotCalled;
        let first = self.run_helm(line, relay.as_ref(), &mut |input| {
            rendering = self.render(line, input, theirs.as_mut()).unwrap_or_else(Rendering::Failed);
            rendering.manifests()
        })?;
        let backends = match rendering {
            Rendering::Failed(error) => return Err(error),
            Rendering::Stopped(why) => {
                say(why.trim_start_matches("waitlint "));
                return Ok(false);
            }
            Rendering::Done(ref rendered) => rendered.backends.as_slice(),
            Rendering::NotCalled => &[],
        };
        if first.succeeded || !self.wait_for_webhooks(&first.stderr, backends)? {
            return Ok(first.succeeded);
        }
        // An upgrade in place of the install would never run the post-install hooks.
        let again =
            if self.is_install() { arguments::as_install(line).with_flag("replace", "true") } else { line.clone() };
        // A chart can generate certificates and passwords anew each time, while the webhook runs with the first ones.
        Ok(self.run_helm(&again, relay.as_ref(), &mut |_| rendering.manifests())?.succeeded)
    }

    fn render(
        &self,
        line: &CommandLine,
        input: Vec<u8>,
        theirs: Option<&mut TheirRenderer>,
    ) -> miette::Result<Rendering> {
        let input = match theirs {
            Some(theirs) => theirs.run(&input)?,
            None => input,
        };
        let line = if self.is_install() { arguments::as_install(line) } else { line.without(&["install"]) };
        let helm = Invocation { line: line.with_flag("namespace", self.cluster.namespace()), ..self.asked.clone() };
        let rendered = PostRenderer { helm: Some(&helm), in_front: true, ..self.renderer }.run(input)?;
        Ok(match (self.review)(&rendered)? {
            Some(why) => Rendering::Stopped(why),
            None if self.options.interrupt.is_raised() => {
                Rendering::Stopped("interrupted before anything was applied".into())
            }
            None => Rendering::Done(Box::new(rendered)),
        })
    }

    fn run_helm(
        &self,
        line: &CommandLine,
        relay: Option<&Relay>,
        render: &mut dyn FnMut(Vec<u8>) -> Option<Vec<u8>>,
    ) -> miette::Result<Ended> {
        let mut command = self.helm.command();
        command.args(relay.map_or_else(|| line.to_args(), |relay| relay.attach(line).to_args()));
        command.envs(relay.and_then(|relay| Some(("HELM_PLUGINS", relay.plugins.as_ref()?))));
        let mut serve = || relay.into_iter().for_each(|relay| relay.poll(render));
        child::interruptible(&mut command, &self.options.interrupt, &mut serve)
            .into_diagnostic()
            .wrap_err("cannot run Helm")
    }

    fn run_to_its_end(&self, line: &CommandLine) -> miette::Result<bool> {
        child::to_its_end(self.helm.command().args(line.to_args())).map_err(|error| miette!("cannot run Helm: {error}"))
    }

    /// True if Helm failed for want of a webhook of this release, which is up now.
    fn wait_for_webhooks(&self, complaint: &str, predicted: &[Object]) -> miette::Result<bool> {
        if !complaint.contains(WEBHOOK_DOWN) || self.options.interrupt.is_raised() {
            return Ok(false);
        }
        let Some(record) = self.new_record()?.filter(|record| record.status == "failed") else { return Ok(false) };
        let mut backends = self.silent_backends(&record, complaint)?;
        if backends.is_empty() {
            return Ok(false);
        }
        // Helm names only the first webhook that refused an object, and an upgrade stops at the first such object.
        let others =
            predicted.iter().filter(|other| backends.iter().all(|known| known.reference() != other.reference()));
        backends.extend(others.cloned().collect::<Vec<_>>());
        for backend in &backends {
            if !matches!(self.cluster.get(backend)?, Lookup::Found(_)) {
                say(&format!("Helm did not leave {backend} in the cluster, so a second run would be refused too"));
                return Ok(false);
            }
        }
        let names: Vec<_> = backends.iter().map(Object::to_string).collect();
        say(&format!(
            "a webhook of this release is not up yet: waiting for {}, to run Helm once more",
            names.join(", ")
        ));
        if !self.wait_for(&backends)? {
            return Ok(false);
        }
        std::thread::sleep(ROUTING_LAG);
        Ok(!self.options.interrupt.is_raised())
    }

    /// The release's workloads behind the webhooks that Helm complains of.
    fn silent_backends(&self, record: &Record, complaint: &str) -> miette::Result<Vec<Object>> {
        let namespace = Some(self.cluster.namespace().to_owned());
        let unit = Unit { objects: record.objects()?, namespace, ..Unit::default() };
        let release = Release::new(&unit, self.renderer.settings);
        let webhooks = unit.objects.iter().flat_map(|object| object["webhooks"].items());
        let backends: BTreeSet<_> = webhooks
            .filter(|webhook| complaint.contains(&format!("{WEBHOOK_DOWN} \"{}\"", webhook["name"].text())))
            .flat_map(|webhook| release.serving(&webhook["clientConfig"]["service"]).1)
            .collect();
        Ok(backends.into_iter().map(|id| release.object(id).clone()).filter(is_long_running).collect())
    }

    /// Helm runs these after its own wait, and so now before ours. It matters where one runs against the workloads.
    fn tell_of_early_hooks(&self, record: &Record) {
        let event = match self.asked.line.verb() {
            _ if self.is_install() => "post-install",
            Some(Verb::Rollback) => "post-rollback",
            _ => "post-upgrade",
        };
        let runs = |hook: &&Hook| matches!(&*hook.kind, "Job" | "Pod") && hook.events.iter().any(|it| it == event);
        let hooks: Vec<_> =
            record.hooks.iter().filter(runs).map(|hook| format!("{}/{}", hook.kind, hook.name)).collect();
        if hooks.is_empty() || self.asked.line.is_on("no-hooks") {
            return;
        }
        if let Some(workload) = record.objects().unwrap_or_default().into_iter().find(is_long_running) {
            say(&format!(
                "warning: {event} hooks run before waitlint's wait, not after it as with Helm's --wait: {} may find \
                 {workload} not ready yet, and must retry or wait by itself",
                hooks.join(", ")
            ));
        }
    }

    fn wait_for_release(&self, record: &Record) -> miette::Result<bool> {
        let line = &self.asked.line;
        if line.has("wait") && line.wait() == Wait::Nothing {
            return Ok(true);
        }
        let converted =
            record.hook_objects()?.into_iter().filter(|hook| hook.annotation(CONVERTED_ANNOTATION).is_some());
        self.wait_for(&record.objects()?.into_iter().chain(converted).collect::<Vec<_>>())
    }

    fn wait_for(&self, objects: &[Object]) -> miette::Result<bool> {
        let outcome = self.cluster.wait(objects, self.renderer.settings, &self.options)?;
        let _ = outcome.write_text(&mut io::stderr());
        Ok(outcome.end == End::Ready)
    }

    /// What `--atomic` and `--rollback-on-failure` do.
    fn undo(&self, failed: u64) -> miette::Result<()> {
        let (line, name) = (&self.asked.line, &self.name);
        if self.cluster.history(name, self.driver)?.last().is_none_or(|latest| latest.number != failed) {
            say(&format!("the release {name} failed, and is left as it is: another deploy has changed it meanwhile"));
            return Ok(());
        }
        let good = self.before.iter().rfind(|revision| matches!(&*revision.status, "deployed" | "superseded"));
        let ending = if self.is_install() {
            let done = self.run_to_its_end(&arguments::uninstall(line, name, self.helm.version))?;
            if done { "has been uninstalled".to_owned() } else { "could not be uninstalled".to_owned() }
        } else if let Some(Revision { number, .. }) = good {
            say(&format!("rolling back to revision {number}"));
            if !self.run_to_its_end(&arguments::rollback(line, name, *number))? {
                format!("could not be rolled back to revision {number}")
            } else if self.new_record()?.map_or(Ok(false), |record| self.wait_for_release(&record))? {
                format!("has been rolled back to revision {number}")
            } else {
                format!("has been rolled back to revision {number}, which has not become ready")
            }
        } else {
            "has no earlier revision that succeeded to roll back to".to_owned()
        };
        say(&format!("the release {name} failed, and {ending}"));
        Ok(())
    }
}

impl Rendering {
    fn manifests(&self) -> Option<Vec<u8>> {
        match self {
            Self::Done(rendered) => Some(rendered.manifests().into_owned()),
            _ => None,
        }
    }
}

/// A deploy goes on even if nobody is reading.
fn say(line: &str) {
    let _ = writeln!(io::stderr(), "waitlint: {}", printable(line));
}
