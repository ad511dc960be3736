//! Says what holds a Helm release, and the way out.

use std::fmt::Write;
use std::time::{Duration, Instant};

use miette::miette;

use super::say;
use crate::base::text::printable;
use crate::cluster::{
    ClusterClient, Driver, HelmView, Mask, PolicyEffect, ProgressMode, Record, ReleaseRevision, WaitEnd, WaitOptions,
    WaitOutcome, one_line,
};
use crate::model::release::{Settings, WaitSetup, Waiter};

const POLL: Duration = Duration::from_millis(250);

/// The latest revision of a release, and the history up to it.
pub struct Latest<'a> {
    cluster: &'a ClusterClient,
    history: Vec<ReleaseRevision>,
    pub record: Record,
}

impl<'a> Latest<'a> {
    pub fn read(cluster: &'a ClusterClient, name: &str) -> miette::Result<Self> {
        let driver = Driver::from_env()?;
        let history = cluster.history(name, driver)?;
        let record = history.last().map(|latest| cluster.revision(name, latest.number, driver)).transpose()?.flatten();
        let record = record.ok_or_else(|| {
            miette!(
                help = "`helm list --all-namespaces` shows where each release lives",
                "there is no Helm release named {} in the namespace {}",
                printable(name),
                printable(cluster.namespace())
            )
        })?;
        Ok(Self { cluster, history, record })
    }

    /// Whether Helm refuses to upgrade the release.
    pub fn is_locked(&self) -> bool {
        self.record.status.starts_with("pending") || self.record.status == "uninstalling"
    }

    /// A rollback that fails leaves the failed revision `superseded` too, so that status alone proves little.
    fn last_good(&self) -> Option<&ReleaseRevision> {
        let last = |status: &str| self.history.iter().rfind(|earlier| earlier.status == status);
        last("deployed").or_else(|| last("superseded"))
    }

    /// The revision's status and age, Helm's account of a failure, and the command that gets out of it.
    pub fn describe(&self) -> String {
        let Record { name, revision, status, description, created, .. } = &self.record;
        let age = created.map(|created| Duration::from_secs(created.elapsed().unwrap_or_default().as_secs()));
        let began = age.map_or(String::new(), |age| format!(", and began {} ago", humantime::format_duration(age)));
        let mut text = one_line(&format!("Revision {revision} of {name} is {status}{began}."));
        if status == "failed" {
            let mask = Mask::of(&self.record.readable_objects());
            let _ = write!(text, "\n  Helm said: {}", one_line(&mask.apply(description)));
        }
        let target = format!("{name} -n {}", self.cluster.namespace());
        let undo = match self.last_good() {
            Some(good) => format!("helm rollback {name} {} -n {}", good.number, self.cluster.namespace()),
            None => format!("helm uninstall {target}"),
        };
        let help = match status.as_str() {
            "failed" => format!("mend the cause and run `helm upgrade` again, or undo it with `{undo}`"),
            "uninstalling" => format!(
                "once nothing holds it, run `helm uninstall {target}` again. `--no-hooks` skips a hook that fails"
            ),
            _ if self.is_locked() => {
                format!("Helm refuses to upgrade it meanwhile. If no deploy is still running, `{undo}` unlocks it")
            }
            _ => return text,
        };
        format!("{text}\n  help: {}", one_line(&help))
    }

    /// One look at the revision's hooks, and at all that `waitlint wait --release` would wait for.
    ///
    /// Gives a list of what holds the release, which is empty if nothing does.
    pub fn blockers(&self, settings: &Settings, logs: bool) -> miette::Result<String> {
        let record = &self.record;
        let operation = match record.status.split_once('-') {
            Some((_, pending)) => pending,
            None if record.status.starts_with("uninstall") => "delete",
            None if record.description.starts_with("Rollback") => "rollback",
            None if record.revision == 1 || record.description.starts_with("Release") => "install",
            None => "upgrade",
        };
        let objects = record.readable_objects();
        let options =
            WaitOptions { logs, mask: Mask::of(&objects), progress: ProgressMode::Silent, ..WaitOptions::default() };
        // Without its wait, Helm's view holds only the hooks, and the objects that an uninstall deletes.
        let setup = WaitSetup { waits: false, ..WaitSetup::named(Waiter::Helm4) };
        let view = HelmView { record, operation, setup: &setup, policy_effect: &|_| PolicyEffect::None, running: None };
        let by_helm = self.cluster.follow(view, settings, &options)?;
        let mut text = by_helm.present_blockers();
        if let Some(hook) = record.hooks.iter().find(|hook| hook.phase == "Failed" && record.status != "deployed")
            && !by_helm.is_blocked_by(&hook.kind, &hook.name)
        {
            let hook = one_line(&format!("{}/{}", hook.kind, hook.name));
            text.insert_str(0, &format!("\n- {hook}: this hook failed, by Helm's record\n"));
        }
        if operation == "delete" {
            return Ok(text);
        }
        let by_policy = self.cluster.wait(&objects, settings, &options)?;
        if text.is_empty() {
            return Ok(by_policy.all_blockers());
        }
        text += &by_policy.present_blockers();
        let absent = by_policy.absent_blockers();
        if !absent.is_empty() {
            let _ = writeln!(text, "\nNot in the cluster: {}", absent.join(", "));
        }
        Ok(text)
    }
}

/// Waits for Helm to finish the latest revision, and then for its objects. One that Helm gave up on is never ready.
pub fn wait_for_release(
    cluster: &ClusterClient,
    name: &str,
    settings: &Settings,
    options: WaitOptions,
) -> miette::Result<WaitOutcome> {
    let (started, mut latest) = (Instant::now(), Latest::read(cluster, name)?);
    if latest.record.status.starts_with("pending") {
        say(&format!("revision {} of {name} is {}: waiting for Helm", latest.record.revision, latest.record.status));
    }
    while latest.record.status.starts_with("pending")
        && started.elapsed() < options.timeout
        && !options.interrupt.is_raised()
    {
        std::thread::sleep(POLL);
        if cluster.history(name, Driver::from_env()?)? != latest.history {
            latest = Latest::read(cluster, name)?;
        }
    }
    let record = &latest.record;
    let end = match record.status.as_str() {
        status if status.starts_with("uninstall") => {
            let (name, status) = (printable(name), printable(status));
            return Err(miette!("the Helm release {name} is {status}, so there is nothing to wait for"));
        }
        "failed" => Some(WaitEnd::Failed),
        _ if latest.is_locked() && options.interrupt.is_raised() => Some(WaitEnd::Interrupted),
        _ => latest.is_locked().then_some(WaitEnd::TimedOut),
    };
    let objects = [record.objects()?, record.hook_objects()?].concat();
    let timeout = if end.is_some() { Duration::ZERO } else { options.timeout.saturating_sub(started.elapsed()) };
    let outcome = cluster.wait(&objects, settings, &WaitOptions { timeout, mask: Mask::of(&objects), ..options })?;
    Ok(match end {
        Some(end) => outcome.overruled(end, latest.describe()),
        None => outcome,
    })
}
