//! `waitlint helm`: judges a revision, and then has Helm deploy it.
//!
//! The wait, the hooks, the history and any rollback are Helm's own work. We watch and explain, and only where a policy
//! differs from Helm's verdict does Helm reach the cluster through the [`proxy`].

mod arguments;
mod child;
mod launch;
mod proxy;
mod rehearsal;
mod relay;
mod supervisor;
mod their_renderer;
mod uninstall;

use std::cell::OnceCell;
use std::path::Path;

use miette::{IntoDiagnostic, Report, bail};
pub use relay::carry;
pub use their_renderer::outer_waiter;
pub use uninstall::uninstall;

use self::proxy::{Proxy, ProxyPlan};
use self::relay::Relay;
use self::supervisor::Supervisor;
use self::their_renderer::TheirRenderer;
use super::overrides::Overrides;
use super::why::{Latest, overrides_of};
use super::{CommandLine, HelmProgram, HelmVersion, Invocation, PostRendered, PostRenderer, Verb, say, show};
use crate::cluster::CONVERTED_ANNOTATION;
use crate::cluster::{ClusterClient, Driver, Error, Interrupt, ReleaseRevision, WaitOptions};
use crate::model::release::Settings;

/// Shows what the post-renderer found. Gives the reason to stop the deploy, if there is one.
pub type Review<'a> = &'a dyn Fn(&PostRendered) -> miette::Result<Option<String>>;

/// Runs an install, an upgrade or a rollback. True if it succeeded. Of `options`, the timeout is Helm's to give.
pub fn run(
    helm: &HelmProgram,
    line: &CommandLine,
    renderer: PostRenderer,
    review: Review,
    options: WaitOptions,
) -> miette::Result<bool> {
    let folder = relay::private_folder()?;
    let timeout = arguments::timeout(line)?;
    let line = arguments::with_wait(&arguments::with_newer_flags(line, helm));
    let asked = helm.invocation(arguments::with_rereadable_values(&line, folder.path())?);
    let deploy = Wrapper {
        helm,
        theirs: TheirRenderer::find(&asked.line, helm)?,
        access: ReleaseAccess::open(&asked),
        asked,
        folder: folder.path(),
        relay: OnceCell::new(),
        options: WaitOptions { timeout, interrupt: Interrupt::on_signals().into_diagnostic()?, ..options },
        renderer,
    };
    deploy.run(review)
}

struct Wrapper<'a> {
    helm: &'a HelmProgram,
    asked: Invocation,
    /// Helm may reach a cluster or a store of releases that we cannot.
    access: Result<ReleaseAccess, Error>,
    folder: &'a Path,
    theirs: Option<TheirRenderer>,
    relay: OnceCell<Relay>,
    options: WaitOptions,
    renderer: PostRenderer<'a>,
}

struct ReleaseAccess {
    cluster: ClusterClient,
    driver: Driver,
    /// The release's history when this began.
    before: Vec<ReleaseRevision>,
}

impl ReleaseAccess {
    fn open(helm: &Invocation) -> Result<Self, Error> {
        let (cluster, driver) = (ClusterClient::connect(&helm.target())?, Driver::from_env()?);
        let before = helm.line.release().map(|name| cluster.history(name, driver)).transpose()?;
        Ok(Self { cluster, driver, before: before.unwrap_or_default() })
    }

    /// The overrides for a stored revision that Helm may roll back to.
    fn overrides(&self, helm: &Invocation, number: Option<u64>, settings: &Settings) -> Result<Overrides, Error> {
        let Some((name, number)) = helm.line.release().zip(number) else { return Ok(Overrides::default()) };
        let objects = self.cluster.revision(name, number, self.driver)?.map(|record| record.readable_objects());
        Ok(overrides_of(objects.unwrap_or_default(), &self.cluster, settings, &helm.setup()))
    }
}

impl Wrapper<'_> {
    fn cluster(&self) -> Option<&ClusterClient> {
        self.access.as_ref().ok().map(|access| &access.cluster)
    }

    fn is_install(&self) -> bool {
        let is_new = self.access.as_ref().is_ok_and(|access| ReleaseRevision::replaced(&access.before).is_none());
        self.asked.line.verb() == Some(Verb::Install) || is_new && self.asked.line.is_on("install")
    }

    fn run(self, review: Review) -> miette::Result<bool> {
        let is_rollback = self.asked.line.verb() == Some(Verb::Rollback);
        let rehearsal = if is_rollback { None } else { self.rehearse(self.is_install())? };
        let mut helm = self.asked.clone();
        helm.line = arguments::with_name(&helm.line, rehearsal.as_ref().and_then(|it| it.name.as_deref()));
        let renderer = PostRenderer { helm: Some(&helm), cluster: self.cluster(), ..self.renderer };
        let mut rendered = rehearsal.map(|rehearsal| renderer.run(rehearsal.manifests.into_bytes())).transpose()?;
        let rewrites = match &mut rendered {
            Some(rendered) => self.chooses_to_rewrite(rendered)?,
            None => !is_rollback && self.has_converted_hooks(),
        };
        let objection = rendered.as_ref().map(review).transpose()?.flatten().or_else(|| self.overtaken());
        if let Some(why) = objection {
            say(why.trim_start_matches("waitlint "));
            return Ok(false);
        }

        let settings = rendered.as_ref().and_then(|it| it.settings.as_ref()).unwrap_or(self.renderer.settings);
        let plan = self.plan(&helm, rendered.as_ref(), settings)?;
        let proxy = match &self.access {
            _ if !helm.line.deploys() || !plan.needs_proxy() && !self.options.fail_fast => None,
            // Helm could not render it either, and will say what is wrong with the line.
            _ if helm.line.release().is_none() && rendered.is_none() => None,
            _ if helm.line.release().is_none() => bail!("cannot tell the release's name: write it before the chart"),
            Ok(access) => Some(Proxy::start(&access.cluster, plan.clone(), self.folder)?),
            Err(_) => return self.access.map(|_| false).map_err(Report::new),
        };
        let line = proxy.as_ref().map_or_else(|| helm.line.clone(), |proxy| proxy.attach(&helm.line));
        let launch = self.launch(&line, rewrites, |command| proxy.iter().for_each(|proxy| proxy.isolate(command)))?;
        let rewrite = |input| match rewrites {
            true => PostRenderer { settings, cluster: None, ..renderer }.run(input).map(|it| it.manifests().concat()),
            false => Ok(input),
        };
        let succeeded = match (&self.access, helm.line.release()) {
            (Ok(access), Some(name)) if helm.line.deploys() => {
                let supervisor = Supervisor {
                    access,
                    name,
                    helm: &helm,
                    launch: &launch,
                    proxy: proxy.as_ref(),
                    plan: &plan,
                    was_judged: is_rollback || rendered.is_some(),
                    settings,
                    options: &self.options,
                };
                supervisor.run(&rewrite)
            }
            _ => Ok(launch.child.finish(|| launch.serve(&rewrite))),
        };
        launch.into_result()?;
        self.conclude(&helm.line, succeeded?)
    }

    /// A post-renderer is added only to change something, and never where Helm 4 would then change more.
    fn chooses_to_rewrite(&self, rendered: &mut PostRendered) -> miette::Result<bool> {
        let is_theirs = self.asked.line.value("post-renderer").is_some_and(|name| !name.is_empty());
        let only_helm_runs_it = is_theirs && self.theirs.is_none();
        if only_helm_runs_it && rendered.needs_rewrite {
            bail!(
                "this deploy needs a fix of waitlint's, and only Helm can run the post-renderer that must come first"
            );
        }
        if !rendered.is_rewritten() || only_helm_runs_it {
            return Ok(false);
        }
        let changed =
            if self.helm.version == HelmVersion::V4 && !is_theirs { rendered.changes_by_helm4() } else { Vec::new() };
        let rewrites = changed.is_empty() || rendered.needs_rewrite;
        rendered.report.remarks.extend(changed);
        if !rewrites {
            let remark = "So none is added: the policies hold, but are not stored with the release.";
            rendered.report.remarks.push(remark.to_owned());
        }
        Ok(rewrites)
    }

    /// They must stay hooks even in a revision that could not be rehearsed, or a rollback could delete them.
    fn has_converted_hooks(&self) -> bool {
        let (Ok(access), Some(name)) = (&self.access, self.asked.line.release()) else { return false };
        let replaced = access.cluster.replaced(name, access.driver).ok().flatten();
        replaced.is_some_and(|record| record.hooks.iter().any(|hook| hook.manifest.contains(CONVERTED_ANNOTATION)))
    }

    /// Why what was judged is no longer what Helm would do.
    fn overtaken(&self) -> Option<String> {
        if self.options.interrupt.is_raised() {
            return Some("interrupted before anything was applied".to_owned());
        }
        let (access, name) = (self.access.as_ref().ok()?, self.asked.line.release()?);
        let latest = |history: &[ReleaseRevision]| history.last().map(|revision| revision.number);
        let now = access.cluster.history(name, access.driver).ok()?;
        (self.asked.line.deploys() && latest(&now) > latest(&access.before))
            .then(|| format!("another deploy of {name} began meanwhile, so this one has applied nothing"))
    }

    fn plan(
        &self,
        helm: &Invocation,
        rendered: Option<&PostRendered>,
        settings: &Settings,
    ) -> Result<ProxyPlan, Error> {
        let mut plan = ProxyPlan {
            is_install: self.is_install(),
            // Helm cannot be made to fail a rollback: a signal would leave the release locked.
            can_hold: helm.line.verb() != Some(Verb::Rollback),
            retries_webhooks: rendered.is_some_and(|rendered| rendered.meets_own_webhook),
            overrides: rendered.map(|rendered| rendered.overrides.clone()).unwrap_or_default(),
            for_undo: Overrides::default(),
        };
        let Ok(access) = &self.access else { return Ok(plan) };
        if !plan.can_hold {
            let target = access.before.last().and_then(|latest| arguments::rollback_target(&helm.line, latest.number));
            plan.overrides = access.overrides(helm, target, settings)?;
        } else if helm.line.undoes_failure() && !plan.is_install {
            let good = access.before.iter().rfind(|revision| matches!(&*revision.status, "deployed" | "superseded"));
            plan.for_undo = access.overrides(helm, good.map(|revision| revision.number), settings)?;
        }
        Ok(plan)
    }

    /// Adds what we know to Helm's refusal.
    fn conclude(self, line: &CommandLine, succeeded: bool) -> miette::Result<bool> {
        match self.access {
            Err(error) if succeeded || matches!(error, Error::Driver(_)) => {
                say(&format!("this deploy was not watched: {error}"));
            }
            Err(error) => return Err(error.into()),
            Ok(_) if succeeded => {}
            Ok(access) => {
                let latest = line.release().and_then(|name| Latest::read(&access.cluster, name).ok());
                let takes_the_name = |it: &Latest| {
                    line.verb() == Some(Verb::Install)
                        && access.before.last().is_some_and(|old| old.number == it.record.revision)
                };
                if let Some(latest) = latest.filter(|latest| latest.is_locked() || takes_the_name(latest)) {
                    show(&format!("waitlint: {}\n", latest.describe()));
                }
            }
        }
        Ok(succeeded)
    }
}
